"""A corpus reduced to what the model sees: the content terms of each document."""

import dataclasses

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Int

from topic_core.text.corpus import Corpus


@dataclasses.dataclass(frozen=True, eq=False)
class Bags:
    """Document d is `tokens[offsets[d]:offsets[d + 1]]`, with terms under `num_terms`."""

    tokens: Int[np.ndarray, "token"]
    offsets: Int[np.ndarray, "document+1"]
    num_terms: int

    @classmethod
    def of(cls, corpus: Corpus) -> "Bags":
        """Take every token of a corpus that is in memory, numbered as in its vocabulary."""
        return cls(corpus.tokens, corpus.offsets, len(corpus.vocabulary))

    def of_terms(self, term_ids: Int[np.ndarray, "term"]) -> "Bags":
        """Keep only these terms, and number them in this order."""
        renumbered = np.full(self.num_terms, -1, np.int32)
        renumbered[term_ids] = np.arange(len(term_ids))
        tokens = renumbered[self.tokens]
        before = np.concatenate([[0], np.cumsum(tokens >= 0)])
        return Bags(tokens[tokens >= 0], before[self.offsets], len(term_ids))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Int[np.ndarray, "document"]:
        return np.diff(self.offsets)

    def only(self, chosen: Bool[np.ndarray, "document"]) -> "Bags":
        """Empty the other documents. Shapes stay the same, so nothing is compiled again."""
        offsets = np.concatenate([[0], np.cumsum(self.lengths * chosen)])
        return Bags(self.tokens[np.repeat(chosen, self.lengths)], offsets, self.num_terms)

    def without_empty(self) -> "Bags":
        return Bags(self.tokens, np.append(0, self.offsets[1:][self.lengths > 0]), self.num_terms)

    def windows(self, size: int) -> "Bags":
        """Cut each document into equal runs of at most `size` tokens; 0 leaves it whole."""
        if not size:
            return self
        pieces = -(-self.lengths // size)
        owner = np.repeat(np.arange(len(self)), pieces)
        place = np.arange(len(owner)) - (np.cumsum(pieces) - pieces)[owner]
        starts = self.offsets[owner] + place * self.lengths[owner] // pieces[owner]
        return Bags(self.tokens, np.append(starts, len(self.tokens)), self.num_terms)

    def counts(self) -> scipy.sparse.csr_array:
        """Return the documents x terms matrix of counts."""
        offsets = self.offsets.astype(np.int32 if len(self.tokens) < 2**31 else np.int64)
        entries = (np.ones(len(self.tokens), np.float32), self.tokens, offsets)
        counts = scipy.sparse.csr_array(entries, shape=(len(self), self.num_terms), copy=True)
        counts.sum_duplicates()
        return counts
