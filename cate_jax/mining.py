"""From trained vectors to each category's terms, with a warning where they cannot be trusted."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool

from cate_jax.candidates import name_vectors, unit_rows
from cate_jax.evidence import Evidence, gather_evidence
from cate_jax.occurrences import Occurrences
from cate_jax.selection import select_by_evidence
from cate_jax.topics import Topic
from topic_core import Category

_FURTHER_TERMS = 20
_ENOUGH_PASSAGES = 15
# A list has drifted when both its cosine with the name and its loyalty are under these.
_NEAR_NAME, _LOYAL = 0.72, 0.45


def drifted(
    found: Occurrences, evidence: Evidence, word_vectors: np.ndarray, lists: Sequence[Sequence[int]]
) -> Bool[np.ndarray, "category"]:
    """Tell which lists point away from their name, and seldom share a passage with it."""
    names = name_vectors(word_vectors, found.corpus.vocabulary, found.mentions)
    verdicts = np.zeros(len(lists), bool)
    for category, terms in enumerate(list(terms[:10]) for terms in lists):
        if terms:
            cosine = names[category] @ unit_rows(word_vectors[terms].sum(0))
            loyalty = np.median(evidence.loyalty[np.searchsorted(found.ids, terms), category])
            verdicts[category] = cosine < _NEAR_NAME and loyalty < _LOYAL
    return verdicts


def make_topics(
    found: Occurrences,
    categories: Sequence[Category],
    word_vectors: np.ndarray,
    passage_vectors: np.ndarray,
    count: int,
    chosen: Sequence[Sequence[int]] | None = None,
) -> tuple[tuple[Topic, ...], Evidence]:
    """Mine and judge the topics. Terms already `chosen`, by Eq. 12, stand in for the best."""
    evidence = gather_evidence(found, word_vectors, passage_vectors)
    ranked = select_by_evidence(found, evidence, word_vectors, count + _FURTHER_TERMS)
    lists = [terms[:count] for terms in ranked] if chosen is None else chosen
    listed = {term for terms in lists for term in terms}
    spelled = found.corpus.vocabulary.terms
    topics = []
    for index, has_drifted in enumerate(drifted(found, evidence, word_vectors, lists)):
        terms, named = lists[index], np.count_nonzero(found.mentioned[:, index])
        problems = {
            f"thin evidence: named in only {named} places; add seeds": named < _ENOUGH_PASSAGES,
            f"thin evidence: only {len(terms)} of {count} terms found support": len(terms) < count,
            "drift: these terms seldom come with the name; check them, or add seeds": has_drifted,
        }
        topics.append(
            Topic(
                category=categories[index],
                mentions=found.mentions[index].counts,
                terms=[spelled[term] for term in terms],
                further_terms=[spelled[term] for term in ranked[index] if term not in listed],
                warnings=[warning for warning, applies in problems.items() if applies],
            )
        )
    return tuple(topics), evidence
