"""Scores that compare topics without labels."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse
from jaxtyping import Float, Int

from seanmf_jax.topics.votes import shares
from seanmf_jax.topics.weights import Topics
from topic_core.arrays.ragged import Ragged
from topic_core.metrics import diversity, topic_npmi

SCORED_TERMS = 10
_PRIOR_PAIRS = 0.5  # draws the PMI of two topics that seldom meet towards 0


def paper_pmi(
    document_term: scipy.sparse.csr_array, topics: Sequence[Int[np.ndarray, "rank"]]
) -> float:
    """Return Eq. 5 and 6 as SeaNMF's authors compute them: a pair that never meets scores 0.

    So the score can only gain from rare terms, which either never meet or have a high PMI.
    """
    by_term = document_term.tocsc()
    # The row sums of the co-occurrence matrix without its diagonal, which is never formed.
    totals = by_term.T @ by_term.sum(axis=1, dtype=np.float64) - by_term.power(2).sum(axis=0)
    scores = []
    for terms in (terms[:SCORED_TERMS] for terms in topics):
        first, second = np.triu_indices(len(terms), 1)
        together = (by_term[:, terms].T @ by_term[:, terms]).toarray()[first, second]
        met = together > 0
        chance = totals[terms[first[met]]] * totals[terms[second[met]]]
        scores.append(np.log(together[met] * totals.sum() / chance).sum() / max(len(met), 1))
    return float(np.mean(scores))


def coherence(topics: Topics, bags: Ragged) -> float:
    """Return the mean NPMI of each topic's first terms in these documents."""
    counts = bags.without_empty().document_term()
    return float(topic_npmi(counts, _scored(topics)).mean()) if counts.nnz else -1.0


def distinctness(topics: Topics) -> float:
    return diversity(_scored(topics))


def agreement(topics: Topics, bags: Ragged) -> Float[np.ndarray, "document"]:
    """Return how much the topic of one term of a document tells about that of another.

    The mean estimates their mutual information in nats. Unlike coherence it counts every term, so
    rare ones cannot inflate it. Even documents are scored by the PMI of topics in the odd ones, and
    the other way round, or more topics would always score higher.
    """
    votes = shares(topics.term_factor) if topics.votes is None else topics.votes
    present = bags.document_term().sign()
    scores, total = np.zeros(len(bags)), 1e-9
    for half in (0, 1):
        pairs = topic_pairs(present[1 - half :: 2], votes) + 1e-9
        chance = np.outer(pairs.sum(axis=1), pairs.sum(axis=1)) / pairs.sum()
        pmi = np.log((pairs + _PRIOR_PAIRS) / (chance + _PRIOR_PAIRS)).astype(np.float32)
        scored = present[half::2]
        tallies, with_itself = scored @ votes, ((votes @ pmi) * votes).sum(axis=1)
        within = ((tallies @ pmi) * tallies).sum(axis=1) - scored @ with_itself
        scores[half::2] = within / np.maximum(scored.sum(axis=1) - 1, 1)
        total += pairs.sum()
    return scores * len(bags) / total


def _scored(topics: Topics) -> list[list[int]]:
    return [terms[:SCORED_TERMS].tolist() for terms in topics.top_terms]


def topic_pairs(
    document_term: scipy.sparse.csr_array, votes: Float[np.ndarray, "term topic"]
) -> Float[np.ndarray, "topic topic"]:
    """Return how often two different terms of one document vote for each pair of topics."""
    per_token = 1 / np.maximum(document_term.sum(axis=1) - 1, 1)
    tallies = document_term @ votes
    with_itself = (votes.T * (document_term.power(2).T @ per_token)) @ votes
    return np.maximum((tallies.T * per_token) @ tallies - with_itself, 0)
