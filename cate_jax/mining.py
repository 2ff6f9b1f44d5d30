"""From a trained space to each category's terms, warnings and classifier."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from cate_jax.candidates import name_vectors, variants
from cate_jax.classifier import Classifier
from cate_jax.config import Config
from cate_jax.drift import drifted, rein_in
from cate_jax.evidence import gather_evidence
from cate_jax.occurrences import Occurrences, count_occurrences, require_candidates
from cate_jax.selection import select_by_evidence, select_by_rank
from cate_jax.space import Space
from cate_jax.teaching import train_classifier
from cate_jax.topics import Topic
from topic_core import Category, Timer, find_mentions
from topic_core.metrics import topic_npmi

_FURTHER_TERMS = 20
_ENOUGH_PASSAGES, _ENOUGH_SUPPORT = 15, 5


class Mined(NamedTuple):
    topics: tuple[Topic, ...]
    category_vectors: Float[np.ndarray, "category dim"]
    classifier: Classifier


def mine(
    space: Space,
    categories: Sequence[Category],
    config: Config,
    timer: Timer,
    rejected: Mapping[str, Sequence[str]] | None = None,
    excluded: Bool[np.ndarray, "vocab"] | None = None,
) -> Mined:
    """Mine categories in a space that was trained without them.

    `rejected` holds terms that a category must not list, and `excluded` those that none may.
    """
    rejections = [list((rejected or {}).get(category.name, ())) for category in categories]
    with timer("prepare"):
        barred = np.stack([variants(space.vocabulary, own) for own in rejections], axis=1)
        barred |= (~space.trained if excluded is None else ~space.trained | excluded)[:, None]
        mentions = find_mentions(space.corpus, categories)
        found = count_occurrences(space.spans, mentions, barred)
        vectors = name_vectors(space.word_vectors, space.vocabulary, mentions)
    chosen = None
    if config.selection == "rank_product":
        with timer("select"):
            tables = (space.word_vectors, space.specificity, vectors)
            empty: list[list[int]] = [[] for _ in categories]
            chosen = select_by_rank(found, *tables, empty, config.num_terms, config.shortlist)
    topics, classifier = mine_found(space, found, categories, config, timer, chosen)
    pairs = zip(topics, rejections, strict=True)
    return Mined(tuple(dataclasses.replace(t, rejected=r) for t, r in pairs), vectors, classifier)


def mine_found(
    space: Space,
    found: Occurrences,
    categories: Sequence[Category],
    config: Config,
    timer: Timer,
    chosen: Sequence[Sequence[int]] | None,
) -> tuple[tuple[Topic, ...], Classifier]:
    """Mine the topics and fit their classifier. Terms `chosen` by Eq. 12 stand in for the best."""
    require_candidates(found)
    with timer("select"):
        count, words = config.num_terms, space.word_vectors
        evidence = gather_evidence(found, words, space.passage_vectors[found.rows])
        ranked = select_by_evidence(found, evidence, words, count + _FURTHER_TERMS)
        strays = drifted(found, evidence, words, ranked)
        if strays.any():
            evidence, emphasis = rein_in(found, evidence, words, strays)
            ranked = select_by_evidence(found, evidence, words, count + _FURTHER_TERMS, emphasis)
        lists = [terms[:count] for terms in ranked] if chosen is None else chosen
        rows = [np.searchsorted(found.ids, terms).tolist() for terms in lists]
        coherence = topic_npmi(found.passages.T, rows)
        has_drifted = strays if chosen is None else drifted(found, evidence, words, lists)
    with timer("classify"):
        best = [terms[:10] for terms in ranked]
        classifier = train_classifier(found, evidence, space, best, config.seed)

    listed, spelled = {term for terms in lists for term in terms}, space.vocabulary.terms
    topics = []
    for index, terms in enumerate(lists):
        named = np.count_nonzero(found.mentioned[:, index])
        own = found.mentions[index].seeds
        common = ", ".join(spelled[seed] for seed in own[space.vocabulary.is_stop[own]])
        support = np.median(evidence.support[rows[index], index]) if terms else np.inf
        problems = {
            f"ambiguous: every use of {common!r} counts, in any case or sense": bool(common),
            f"thin evidence: named in only {named} passages; add seeds": named < _ENOUGH_PASSAGES,
            f"thin evidence: only {len(terms)} of {count} terms found support": len(terms) < count,
            f"thin evidence: most terms rest on under {_ENOUGH_SUPPORT} passages; add seeds": (
                support < _ENOUGH_SUPPORT and named >= _ENOUGH_PASSAGES and len(terms) == count
            ),
            "drift: it leans into another theme; check its terms, or add seeds": has_drifted[index],
        }
        topics.append(
            Topic(
                category=categories[index],
                mentions=found.mentions[index].counts,
                terms=[spelled[term] for term in terms],
                further_terms=[spelled[term] for term in ranked[index] if term not in listed],
                warnings=[warning for warning, applies in problems.items() if applies],
                coherence=float(coherence[index]),
                rejected=[],
            )
        )
    return tuple(topics), classifier
