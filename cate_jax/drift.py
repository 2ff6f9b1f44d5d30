"""Notice a category that has spread into another theme, and rein it in."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float

from cate_jax.candidates import name_vectors, unit_rows
from cate_jax.evidence import Evidence, name_evidence
from cate_jax.occurrences import Occurrences


def drifted(
    found: Occurrences, evidence: Evidence, word_vectors: np.ndarray, lists: Sequence[Sequence[int]]
) -> Bool[np.ndarray, "category"]:
    """Tell which lists point away from their name and seldom share a passage with it.

    A rarely used name ("astronomy") is also absent from most of its terms' passages, but its own
    passages do hold those terms. So a list is cleared if it reaches those, unless it is far off.
    """
    names = name_vectors(word_vectors, found.corpus.vocabulary, found.mentions)
    verdicts = np.zeros(len(lists), bool)
    for category, terms in enumerate(list(terms[:10]) for terms in lists):
        named = found.mentioned[:, category] > 0
        if terms and named.any():
            rows = np.searchsorted(found.ids, terms)
            cosine = names[category] @ unit_rows(word_vectors[terms].sum(0))
            loyalty = np.median(evidence.loyalty[rows, category])
            reach = np.mean(found.passages[rows].sum(0)[named] > 0)
            astray = cosine < 0.72 and loyalty < 0.45 and reach < 0.45
            verdicts[category] = astray or (cosine < 0.8 and loyalty < 0.2)
    return verdicts


def rein_in(
    found: Occurrences,
    evidence: Evidence,
    word_vectors: np.ndarray,
    strays: Bool[np.ndarray, "category"],
) -> tuple[Evidence, Float[np.ndarray, "candidate category"]]:
    """Go back to the passages that name each stray, and favour the terms nearest to its name.

    Returns the evidence, and a factor for each term's score.
    """
    start = name_evidence(found, word_vectors)
    fields = {
        field: np.where(strays, getattr(start, field), getattr(evidence, field))
        for field in ("labels", "support", "votes")
    }
    nearness = np.maximum(word_vectors[found.ids] @ start.centres.T, 0.01)
    return evidence._replace(**fields), np.where(strays, nearness**4, 1)
