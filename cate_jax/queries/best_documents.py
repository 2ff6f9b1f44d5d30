"""The documents that best show a term. Those of a category are among the result's findings."""

from typing import NamedTuple

import numpy as np

from cate_jax.embedding.space import Space
from topic_core.arrays.vectors import unit_rows
from topic_core.findings.examples import without_near_copies


class Example(NamedTuple):
    row: int  # of the input, from 0
    score: float
    text: str  # the document's words, without punctuation


def documents_of_term(space: Space, term: int, count: int) -> dict[int, float]:
    """Return the rows that use a term, with how near their best such passage is to it."""
    counts = space.passages.uses([term]).tocoo()
    rows, uses = counts.row, counts.data
    centred = space.passage_vectors[rows] - space.passage_vectors.mean(0)
    nearness = (1 + unit_rows(centred) @ unit_rows(space.centred_vectors[term])) / 2
    scores = np.zeros(len(space.passage_counts))
    np.maximum.at(scores, space.passage_documents[rows], nearness * uses / (uses + 0.5))
    ranked = np.argsort(-scores, stable=True)[: np.count_nonzero(scores > 0)]
    return {row: float(scores[row]) for row in without_near_copies(space.corpus, ranked, count)}
