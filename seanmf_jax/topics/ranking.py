"""Choose the terms that stand for each topic."""

from collections.abc import Callable

import numpy as np
import scipy.sparse
from jaxtyping import Float, Int

from topic_core.metrics import pairwise_npmi
from topic_core.text.near_duplicates import NearDuplicates
from topic_core.text.vocabulary import Vocabulary

_FREQUENCY_POWER = 0.25  # undoes PMI's taste for rare terms
_VOTE_POWER = 0.5  # keeps out terms that mostly label documents as other topics
_COMPANY_WEIGHT = 2.0  # of a term's mean NPMI with the rest of the shortlist, in log score


def heaviest(scores: Float[np.ndarray, "term"], count: int) -> Int[np.ndarray, "rank"]:
    """Return the ids of the `count` highest scores, leaving out zeros."""
    positive = np.flatnonzero(scores > 1e-6 * scores.max())
    return positive[np.argsort(-scores[positive], stable=True)[:count]]


def coherent_terms(
    term_factor: Float[np.ndarray, "term topic"],
    votes: Float[np.ndarray, "term topic"] | None,
    document_term: scipy.sparse.csr_array,
    count: int,
    new_list: Callable[[], Callable[[int], bool]],
) -> list[Int[np.ndarray, "rank"]]:
    """Shortlist each topic's heavy and frequent terms, and prefer those that occur with the rest.

    `new_list()` gives the test that keeps out the near duplicates of better terms.
    """
    by_term = document_term.tocsc()
    scores = term_factor * np.diff(by_term.indptr)[:, None] ** _FREQUENCY_POWER
    if votes is not None:
        scores = scores * np.maximum(votes, 1e-4) ** _VOTE_POWER
    lists = []
    for column in scores.T:
        shortlist = np.fromiter(filter(new_list(), heaviest(column, 4 * count)), np.int64)[
            : 2 * count
        ]
        npmi = pairwise_npmi(by_term[:, shortlist])
        np.fill_diagonal(npmi, 0)
        company = npmi.sum(axis=1) / max(len(shortlist), 1)
        order = np.argsort(-column[shortlist] * np.exp(_COMPANY_WEIGHT * company), stable=True)
        lists.append(shortlist[order[:count]])
    return lists


def near_duplicate_test(
    vocabulary: Vocabulary, term_ids: Int[np.ndarray, "term"]
) -> Callable[[], Callable[[int], bool]]:
    """Return the `new_list` of `coherent_terms`, for rows of W that are these terms."""

    def new_list() -> Callable[[int], bool]:
        listed = NearDuplicates(vocabulary)
        return lambda row: listed.admit(term_ids[row])

    return new_list
