"""Runs of a corpus's tokens that a model learns from. They are read a part at a time."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Int

from topic_core import Corpus
from topic_core.arrays.on_disk import gather
from topic_core.arrays.rows import cut_evenly, offsets_of, slices_of
from topic_core.arrays.threads import in_parallel

_PART_TOKENS = 2**19

_Result = TypeVar("_Result")


@dataclasses.dataclass(frozen=True, eq=False)
class Passages:
    """Runs of a corpus's tokens, in order."""

    corpus: Corpus
    starts: Int[np.ndarray, "passage"]
    lengths: Int[np.ndarray, "passage"]

    @classmethod
    def cut(cls, corpus: Corpus, parts: Int[np.ndarray, "document"]) -> "Passages":
        """Cut each document into its number of equal parts."""
        return cls(corpus, *cut_evenly(corpus.offsets[:-1], corpus.lengths, parts))

    @classmethod
    def whole(cls, corpus: Corpus) -> "Passages":
        """Take each document as it is."""
        return cls(corpus, corpus.offsets[:-1], corpus.lengths)

    def __len__(self) -> int:
        return len(self.starts)

    def read(self, rows: np.ndarray | slice = slice(None)) -> Corpus:
        """Return some passages as the documents of a corpus in memory, whose words are terms."""
        tokens = gather(self.corpus.tokens, self.starts[rows], self.lengths[rows])
        return Corpus.without_text(tokens, offsets_of(self.lengths[rows]), self.corpus.vocabulary)

    def map(self, function: Callable[[Corpus], _Result]) -> Iterator[_Result]:
        """Call a function on one part of the passages after another, on all cores."""
        parts = slices_of(self.lengths, _PART_TOKENS)
        return in_parallel(lambda part: function(self.read(part)), parts)

    def count(self, terms: Bool[np.ndarray, "vocab"]) -> Int[np.ndarray, "passage"]:
        """Return how many uses of these terms each passage has."""
        return np.concatenate([*self.map(lambda part: part.where(terms[part.tokens]).lengths)])

    def holding(self, terms: Int[np.ndarray, "term"]) -> Int[np.ndarray, "chosen"]:
        """Return the passages that use any of these terms."""
        return np.flatnonzero(self.count(np.isin(np.arange(self.corpus.num_terms), terms)))

    def uses(self, terms: Sequence[int] | np.ndarray) -> scipy.sparse.csr_array:
        """Return passages x `terms` counts, in which a phrase counts for the terms inside it."""
        holders = self.corpus.vocabulary.contains[:, terms]
        holds = np.diff(holders.indptr) > 0
        counts = self.map(lambda part: part.where(holds[part.tokens]).entries() @ holders)
        return scipy.sparse.vstack(list(counts), format="csr")
