"""A corpus reduced to what the model sees: the content terms of each document."""

import dataclasses

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Int

from seanmf_jax.config import Config
from topic_core.text.corpus import Corpus

_USUAL_CUTS = (3, 2, 1)  # documents that a term must be in, in order of preference
_MOST_EMPTIED = 0.05  # the share of documents that the cut may leave without a term


@dataclasses.dataclass(frozen=True, eq=False)
class Bags:
    """Document d is `tokens[offsets[d]:offsets[d + 1]]`, numbered among the model's terms."""

    tokens: Int[np.ndarray, "token"]
    offsets: Int[np.ndarray, "document+1"]
    num_terms: int

    @classmethod
    def of(cls, corpus: Corpus, term_ids: Int[np.ndarray, "term"]) -> "Bags":
        """Keep the terms that have these ids in the corpus's vocabulary; -1 is for none."""
        renumbered = np.full(len(corpus.vocabulary) + 1, -1, np.int32)
        renumbered[term_ids] = np.arange(len(term_ids))
        tokens = renumbered[corpus.tokens]
        before = np.concatenate([[0], np.cumsum(tokens >= 0)])
        return cls(tokens[tokens >= 0], before[corpus.offsets], len(term_ids))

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
        entries = (np.ones(len(self.tokens), np.float32), self.tokens, np.int32(self.offsets))
        counts = scipy.sparse.csr_array(entries, shape=(len(self), self.num_terms), copy=True)
        counts.sum_duplicates()
        return counts


def choose_terms(corpus: Corpus, config: Config) -> Int[np.ndarray, "term"]:
    """Return the vocabulary ids of the terms that the model uses."""
    present = corpus.document_term()
    spread = np.bincount(present.indices, minlength=len(corpus.vocabulary))
    spread[corpus.vocabulary.is_stop & (not config.keep_stop_words)] = 0

    def documents(cut: int) -> int:
        return int(np.count_nonzero(present @ (spread >= cut)))

    enough = (1 - _MOST_EMPTIED) * documents(1)
    least = config.min_documents or next(cut for cut in _USUAL_CUTS if documents(cut) >= enough)
    return np.flatnonzero(spread >= least)
