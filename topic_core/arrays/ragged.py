"""Documents of different lengths, as one array of term ids."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Float, Int

from topic_core.arrays.rows import cut_evenly, offsets_of


@dataclasses.dataclass(frozen=True, eq=False)
class Ragged:
    """Document d is `tokens[offsets[d]:offsets[d + 1]]`, and every token is under `num_terms`."""

    tokens: Int[np.ndarray, "token"]
    offsets: Int[np.ndarray, "document+1"]
    num_terms: int

    @staticmethod
    def joined(parts: Sequence["Ragged"]) -> "Ragged":
        """Put one part or more end to end."""
        tokens, lengths = (
            np.concatenate(x) for x in zip(*((p.tokens, p.lengths) for p in parts), strict=True)
        )
        return Ragged(tokens, offsets_of(lengths), parts[0].num_terms)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Int[np.ndarray, "document"]:
        return np.diff(self.offsets)

    def token_documents(self) -> Int[np.ndarray, "token"]:
        """Return the document that each token is in."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def token_places(self) -> Int[np.ndarray, "token"]:
        """Return each token's place in its document, from 0."""
        return np.arange(len(self.tokens)) - np.repeat(self.offsets[:-1], self.lengths)

    def where(self, kept: Bool[np.ndarray, "token"]) -> "Ragged":
        """Drop the other tokens. Every document keeps its row."""
        places = np.flatnonzero(kept)
        return Ragged(self.tokens[places], np.searchsorted(places, self.offsets), self.num_terms)

    def of_terms(self, term_ids: Int[np.ndarray, "term"]) -> "Ragged":
        """Keep only these terms, and number them in this order."""
        renumbered = np.full(self.num_terms, -1, np.int32)
        renumbered[term_ids] = np.arange(len(term_ids))
        tokens = renumbered[self.tokens]
        return Ragged(tokens, self.offsets, len(term_ids)).where(tokens >= 0)

    def only(self, chosen: Bool[np.ndarray, "document"]) -> "Ragged":
        """Empty the other documents. Shapes stay the same, so nothing is compiled again."""
        return self.where(np.repeat(chosen, self.lengths))

    def without_empty(self) -> "Ragged":
        return Ragged(self.tokens, offsets_of(self.lengths[self.lengths > 0]), self.num_terms)

    def windows(self, size: int) -> "Ragged":
        """Cut each document into equal runs of at most `size` tokens; 0 leaves it whole."""
        if not size:
            return self
        _, lengths = cut_evenly(self.offsets[:-1], self.lengths, -(-self.lengths // size))
        return Ragged(self.tokens, offsets_of(lengths), self.num_terms)

    def entries(self, weights: Float[np.ndarray, "token"] | None = None) -> scipy.sparse.csr_array:
        """Return a documents x terms matrix with one entry for each token.

        Repeats of a term are not summed. Products are still right; for counts use `document_term`.
        """
        offsets = self.offsets.astype(np.int32 if len(self.tokens) < 2**31 else np.int64)
        values = np.ones(len(self.tokens), np.float32) if weights is None else weights
        return scipy.sparse.csr_array((values, self.tokens, offsets), (len(self), self.num_terms))

    def document_term(self) -> scipy.sparse.csr_array:
        """Return the documents x terms matrix of counts, in memory."""
        # Sorting by way of columns takes linear time; `sum_duplicates` alone sorts every row.
        by_term = self.entries().tocsc()
        by_term.sum_duplicates()
        return by_term.tocsr()
