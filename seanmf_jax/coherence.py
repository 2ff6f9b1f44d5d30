"""Scores that compare topics without labels."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse
from jaxtyping import Float, Int

from seanmf_jax.bags import Bags
from seanmf_jax.regroup import topic_pairs
from seanmf_jax.topics import Topics
from topic_core.metrics import diversity, topic_npmi

SCORED_TERMS = 10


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


def coherence(topics: Topics, bags: Bags) -> float:
    """Return the mean NPMI of each topic's first terms in these documents."""
    return float(topic_npmi(bags.without_empty().counts(), _scored(topics)).mean())


def distinctness(topics: Topics) -> float:
    return diversity(_scored(topics))


def agreement(topics: Topics, bags: Bags) -> Float[np.ndarray, "document"]:
    """Return how much the topic of one term of a document tells about that of another.

    The mean is their mutual information in nats. Unlike coherence it counts every term, so rare
    ones cannot inflate it and a few hundred documents measure it well.
    """
    votes = topics.votes
    if votes is None:
        votes = topics.term_factor / np.maximum(topics.term_factor.sum(1, keepdims=True), 1e-20)
    present = bags.counts().sign()
    pairs = topic_pairs(present, votes) + 1e-9
    totals = pairs.sum(axis=1)
    pmi = np.log(pairs * pairs.sum() / np.outer(totals, totals)).astype(np.float32)
    tallies = present @ votes
    within = ((tallies @ pmi) * tallies).sum(axis=1) - present @ ((votes @ pmi) * votes).sum(axis=1)
    return within / np.maximum(present.sum(axis=1) - 1, 1) * len(bags) / pairs.sum()


def _scored(topics: Topics) -> list[list[int]]:
    return [terms[:SCORED_TERMS].tolist() for terms in topics.top_terms]
