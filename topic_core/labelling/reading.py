"""What a model makes of documents by itself, before verdicts and thresholds."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Float, Int

from topic_core.arrays.rows import slices_of
from topic_core.arrays.threads import in_parallel
from topic_core.text.corpus import Corpus

_PART_TOKENS = 2**19
_PART_CELLS = 2**22  # documents x topics

# Given a part of some documents and its rows among them, the encoder's vectors for it.
Vectors: TypeAlias = Callable[[Corpus, np.ndarray], np.ndarray]


class Reading(NamedTuple):
    chances: Float[np.ndarray, "document category"]  # that each category applies
    shares: Float[np.ndarray, "document category"]  # that it is the nearest; zeros with no evidence
    in_scope: Float[np.ndarray, "document"]
    mentioned: Float[np.ndarray, "document category"]  # from 0 to 1
    terms: scipy.sparse.csr_array  # documents x terms, with rows of unit length
    vectors: Float[np.ndarray, "document meaning"]  # of no width without an encoder
    has_words: Bool[np.ndarray, "document"]

    @classmethod
    def joined(cls, parts: Sequence["Reading"]) -> "Reading":
        return cls._make(
            scipy.sparse.vstack(field, "csr")
            if scipy.sparse.issparse(field[0])
            else np.concatenate(field)
            for field in zip(*parts, strict=True)
        )

    def take(self, rows: np.ndarray) -> "Reading":
        return Reading._make(field[rows] for field in self)


def no_vectors(part: Corpus, rows: np.ndarray) -> np.ndarray:
    return np.zeros((len(part), 0), np.float32)


def read_in_parts(
    read: Callable[[Corpus, np.ndarray], Reading],
    corpus: Corpus,
    vectors: Vectors,
    rows: Int[np.ndarray, "chosen"],
    topics: int,
) -> Iterator[Reading]:
    """Read these rows on all cores, in one part or more of bounded size."""
    costs = corpus.lengths[rows] + 1 + topics * _PART_TOKENS // _PART_CELLS
    groups = (rows[part] for part in slices_of(costs, _PART_TOKENS))
    parts = ((part := corpus.take(group), vectors(part, group)) for group in groups)
    return in_parallel(lambda inputs: read(*inputs), parts)
