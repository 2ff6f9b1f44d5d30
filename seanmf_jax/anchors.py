"""Tie the first topics to named categories.

Each name adds a heavy row to X, the sum of its seeds' rows, that only its own topic may explain.
So that topic must cover the documents and contexts of the seeds, and the other topics stay free.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Float, Int

from seanmf_jax.matrices import squared_norm, unit_rows

Anchors: TypeAlias = Sequence[Int[np.ndarray, "seed"]]  # the seed terms of each named topic

# A name's row holds this share of |X|^2 / topics: about twice what a free topic explains.
_STRENGTH = 0.1


def anchor_rows(
    matrix: scipy.sparse.csr_array | np.ndarray, anchors: Anchors, num_topics: int
) -> scipy.sparse.csr_array:
    """Return the row to append to X for each name."""
    sums = [unit_rows(scipy.sparse.csr_array(matrix[seeds])).sum(axis=0) for seeds in anchors]
    length = (_STRENGTH * squared_norm(matrix) / num_topics) ** 0.5
    return unit_rows(scipy.sparse.csr_array(np.array(sums))) * np.float32(length)


def allowed_topics(
    num_terms: int, num_topics: int, width: int, anchors: Anchors
) -> Bool[np.ndarray, "term width"]:
    """Return where a term may have weight: a seed in its own topic, and nothing in the padding."""
    allowed = np.tile(np.arange(width) < num_topics, (num_terms, 1))
    for topic, seeds in enumerate(anchors):
        allowed[seeds] = np.arange(width) == topic
    return allowed


def anchored_start(
    terms: Float[np.ndarray, "term width"], num_topics: int, anchors: Anchors
) -> Float[np.ndarray, "term width"]:
    """Put each name first, in place of the topic of this start that has most of its seeds."""
    free = list(range(num_topics))
    start = np.zeros_like(terms)
    for topic, seeds in enumerate(anchors):
        del free[terms[seeds][:, free].sum(axis=0).argmax()]
        start[seeds, topic] = 1
    start[:, len(anchors) : num_topics] = terms[:, free]
    return start
