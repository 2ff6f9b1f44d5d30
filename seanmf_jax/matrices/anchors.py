"""Tie the first topics to named categories.

Each name adds a heavy row to X, the sum of its seeds' rows, that only its own topic may explain.
So that topic must cover the documents and contexts of the seeds, and the other topics stay free.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Float, Int

from topic_core.arrays.vectors import Rows, squared_norm, unit_rows

Anchors: TypeAlias = Sequence[Int[np.ndarray, "seed"]]  # the seed terms of each named topic

# A name's row holds this share of |X|^2 / topics: about twice what a free topic explains.
_STRENGTH = 0.1


def with_anchor_rows(matrix: Rows, anchors: Anchors, num_topics: int) -> tuple[Rows, Anchors]:
    """Return X with a row appended for each name, and the anchors with those rows among them."""
    if not anchors:
        return matrix, anchors
    sums = np.array([unit_rows(matrix[seeds]).sum(axis=0) for seeds in anchors])
    extra = unit_rows(sums) * np.float32((_STRENGTH * squared_norm(matrix) / num_topics) ** 0.5)
    anchors = [np.append(seeds, matrix.shape[0] + row) for row, seeds in enumerate(anchors)]
    if isinstance(matrix, np.ndarray):
        return np.vstack([matrix, extra]), anchors
    return scipy.sparse.vstack([matrix, scipy.sparse.csr_array(extra)], format="csr"), anchors


def allowed_topics(
    num_terms: int, num_topics: int, anchors: Anchors
) -> Bool[np.ndarray, "term topic"]:
    """Return where a term may have weight: anywhere, but a seed only in its own topic."""
    allowed = np.ones((num_terms, num_topics), bool)
    for topic, seeds in enumerate(anchors):
        allowed[seeds] = np.arange(num_topics) == topic
    return allowed


def anchored_start(
    terms: Float[np.ndarray, "term topic"], anchors: Anchors
) -> Float[np.ndarray, "term topic"]:
    """Put each name first, in place of the topic of this start that has most of its seeds."""
    free = list(range(terms.shape[1]))
    start = np.zeros_like(terms)
    for topic, seeds in enumerate(anchors):
        del free[terms[seeds][:, free].sum(axis=0).argmax()]
        start[seeds, topic] = 1
    start[:, len(anchors) :] = terms[:, free]
    return start
