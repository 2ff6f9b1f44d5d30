"""From a trained space to each category's terms, warnings and classifier."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from cate_jax.config import Config
from cate_jax.embedding.space import Space
from cate_jax.labelling.classifier import Classifier, fit_classifier
from cate_jax.labelling.sample import count_occurrences, require_candidates
from cate_jax.labelling.signals import Features
from cate_jax.selection.candidates import variants
from cate_jax.selection.guide_terms import place_categories
from cate_jax.selection.ranking import select_by_evidence, select_by_rank
from cate_jax.selection.topics import Topic
from topic_core import Category, Corpus, InputError, Mentions, Timer, find_mentions
from topic_core.arrays.on_disk import return_free_memory
from topic_core.categories.absent import absent_notes, refuse_absent, refuse_slips
from topic_core.labelling import Labels, label_corpus
from topic_core.metrics import topic_npmi

_FURTHER_TERMS = 20
_ENOUGH_PASSAGES, _ENOUGH_SUPPORT = 15, 5
_LEAST_AGREEMENT = 0.5


class Mined(NamedTuple):
    topics: tuple[Topic, ...]
    category_vectors: Float[np.ndarray, "category dim"]
    classifier: Classifier


def space_for(
    space: Space, categories: Sequence[Category], config: Config, known: Sequence[Category]
) -> Space:
    """Return the space `knowing` the categories. Those that were not `known` may be mistyped."""
    if config.check_spelling:
        refuse_slips(space.corpus, [category for category in categories if category not in known])
    return space.knowing(categories)


def require_evidence(
    corpus: Corpus, mentions: Sequence[Mentions], config: Config, encoded: bool
) -> None:
    """Stop if nothing shows what the names stand for. `encoded` tells whether an encoder does."""
    if config.selection == "rank_product":  # Eq. 12 compares each term's κ with the name's
        refuse_absent(corpus.vocabulary, [own for own in mentions if not len(own.seeds)])
    if not encoded and all(map(_is_unknown, mentions)):
        try:
            refuse_absent(corpus.vocabulary, mentions)
        except InputError as error:
            raise InputError(f"{error} With an encoder, a name need not occur.") from None


def _is_unknown(mentions: Mentions) -> bool:
    return not (len(mentions.terms) or mentions.name_words or mentions.described_words)


def mine(
    space: Space,
    categories: Sequence[Category],
    config: Config,
    timer: Timer,
    rejected: Mapping[str, Sequence[str]] | None = None,
    excluded: Bool[np.ndarray, "vocab"] | None = None,
    learned: Mapping[Category, np.ndarray] | None = None,
) -> Mined:
    """Mine categories in a space that is `knowing` them, whether or not it was trained on them.

    `rejected` holds terms that a category must not list, and `excluded` those that none may.
    `learned` has the vectors of any categories that were trained.
    """
    rejections = [list((rejected or {}).get(category.name, ())) for category in categories]
    with timer("prepare"):
        barred = np.stack([variants(space.vocabulary, own) for own in rejections], axis=1)
        barred |= (~space.trained if excluded is None else ~space.trained | excluded)[:, None]
        mentions = find_mentions(space.corpus, categories)
        require_evidence(space.corpus, mentions, config, space.reads_names)
        found = count_occurrences(space.spans, mentions, barred)
        require_candidates(found)
        documents = space.passage_documents[found.rows]
        features = Features(found, space.trained, documents, categories, space.meaning)
        placed, _ = place_categories(features, space.word_vectors, config)
        vectors = np.stack(
            [(learned or {}).get(*pair) for pair in zip(categories, placed, strict=True)]
        )
    topics, classifier = mine_features(space, features, categories, vectors, config, timer)
    pairs = zip(topics, rejections, strict=True)
    return Mined(tuple(dataclasses.replace(t, rejected=r) for t, r in pairs), vectors, classifier)


def mine_features(
    space: Space,
    features: Features,
    categories: Sequence[Category],
    category_vectors: Float[np.ndarray, "category dim"],
    config: Config,
    timer: Timer,
    chosen: list[list[int]] | None = None,
) -> tuple[tuple[Topic, ...], Classifier]:
    """Label the passages, and choose terms and fit a classifier from those labels.

    Under Eq. 12, terms that were `chosen` in training stand, and others are chosen here.
    """
    found, words, count = features.found, space.word_vectors, config.num_terms
    with timer("classify"):
        signals = features.signals(words, config.related_cosine, category_vectors)
        labels = label_corpus(signals, config, config.seed)
        del signals
        return_free_memory()
        classifier = fit_classifier(features, words, labels, config)
        return_free_memory()
    with timer("select"):
        ranked = select_by_evidence(
            features, labels, space, category_vectors, count + _FURTHER_TERMS, config
        )
        lists = [terms[:count] for terms in ranked]
        if config.selection == "rank_product":
            tables = (words, space.specificity, category_vectors)
            empty: list[list[int]] = [[] for _ in categories]
            lists = chosen or select_by_rank(found, *tables, empty, count, config.shortlist)
        rows = [np.searchsorted(found.ids, terms).tolist() for terms in lists]
        coherence = topic_npmi(found.passages.T, rows)
        warnings = _warnings(space, features, labels, rows, count)

    listed, spelled = {term for terms in lists for term in terms}, space.vocabulary.terms
    topics = (
        Topic(
            category=categories[index],
            mentions=found.mentions[index].counts,
            terms=[spelled[term] for term in terms],
            further_terms=[spelled[term] for term in ranked[index] if term not in listed],
            warnings=warnings[index],
            coherence=float(coherence[index]),
            rejected=[],
            anchoring=round(float(labels.anchoring[index]), 3),
        )
        for index, terms in enumerate(lists)
    )
    return tuple(topics), classifier


def _warnings(
    space: Space, features: Features, labels: Labels, lists: list[list[int]], count: int
) -> list[list[str]]:
    """Return what is wrong with each category. `lists` holds its terms, as candidates."""
    found, vocabulary, members = features.found, space.vocabulary, labels.probabilities
    support = found.passages @ members
    # The share of documents that the labels and the nearness to the name alone agree on.
    chosen, nearest = (np.eye(len(lists))[own.argmax(1)] for own in (members, labels.nearness))
    agreement = (2 * (chosen * nearest).sum(0) + 1) / (chosen.sum(0) + nearest.sum(0) + 1)
    warnings = []
    for index, (mentions, terms) in enumerate(zip(found.mentions, lists, strict=True)):
        named = np.count_nonzero(found.mentioned[:, index])
        seeds = mentions.seeds
        common = ", ".join(vocabulary.terms[seed] for seed in seeds[vocabulary.is_stop[seeds]])
        seldom = named < _ENOUGH_PASSAGES and not space.reads_names
        weak = len(terms) == count and np.median(support[terms, index]) < _ENOUGH_SUPPORT
        problems = {f"absent seed: {note}": True for note in absent_notes(vocabulary, mentions)} | {
            f"ambiguous: every use of {common!r} counts, in any case or sense": bool(common),
            f"thin evidence: named in only {named} passages; add seeds": seldom,
            f"thin evidence: only {len(terms)} of {count} terms found support": len(terms) < count,
            f"thin evidence: most terms rest on under {_ENOUGH_SUPPORT} passages; add seeds": (
                weak and not seldom
            ),
            "drift: most of its documents are not those nearest to its name; add seeds": (
                agreement[index] < _LEAST_AGREEMENT and labels.anchoring[index] < 0.5
            ),
        }
        warnings.append([warning for warning, applies in problems.items() if applies])
    return warnings
