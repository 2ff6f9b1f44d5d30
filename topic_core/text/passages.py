"""The units of text that the model learns from. They are read a part at a time."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Int

from topic_core import Corpus
from topic_core.arrays.on_disk import gather
from topic_core.arrays.threads import in_parallel
from topic_core.text.words.splitting import Words

_PART_TOKENS = 2**19

_Result = TypeVar("_Result")


@dataclasses.dataclass(frozen=True, eq=False)
class Passages:
    """Spans of a corpus's tokens, in order."""

    corpus: Corpus
    starts: Int[np.ndarray, "passage"]
    lengths: Int[np.ndarray, "passage"]

    @classmethod
    def cut(cls, corpus: Corpus, parts: Int[np.ndarray, "document"]) -> "Passages":
        """Cut each document into its number of equal parts."""
        document = np.repeat(np.arange(len(corpus)), parts)
        first = np.searchsorted(document, document)
        lengths = (corpus.lengths[document] + np.arange(len(document)) - first) // parts[document]
        before = np.cumsum(lengths) - lengths
        return cls(corpus, corpus.offsets[document] + before - before[first], lengths)

    @classmethod
    def whole(cls, corpus: Corpus) -> "Passages":
        """Take each document as it is."""
        return cls(corpus, corpus.offsets[:-1], corpus.lengths)

    def __len__(self) -> int:
        return len(self.starts)

    def read(self, rows: np.ndarray | slice = slice(None)) -> Corpus:
        """Return some passages as the documents of a corpus in memory, whose words are terms."""
        tokens = gather(self.corpus.tokens, self.starts[rows], self.lengths[rows])
        offsets = np.append(0, np.cumsum(self.lengths[rows]))
        return Corpus.of_terms(tokens, offsets, self.corpus.vocabulary)

    def map(self, function: Callable[[Corpus], _Result]) -> Iterator[_Result]:
        """Call a function on one part of the passages after another, on all cores."""
        ends = np.cumsum(self.lengths)
        cuts = np.searchsorted(ends, np.arange(_PART_TOKENS, self.lengths.sum(), _PART_TOKENS))
        parts = itertools.pairwise([0, *np.unique(cuts), len(self)])
        return in_parallel(lambda part: function(self.read(slice(*part))), parts)

    def count(self, terms: Bool[np.ndarray, "vocab"]) -> Int[np.ndarray, "passage"]:
        """Return how many uses of these terms each passage has."""
        return np.concatenate([*self.map(lambda p: marked_by_document(p, terms[p.tokens]))])

    def uses(self, terms: Sequence[int] | np.ndarray) -> scipy.sparse.csr_array:
        """Return passages x `terms` counts, in which a phrase counts for the terms inside it."""
        holders = self.corpus.vocabulary.contains[:, terms]
        holds = np.diff(holders.indptr) > 0

        def count(part: Corpus) -> scipy.sparse.csr_array:
            used = holds[part.tokens]
            offsets = np.searchsorted(np.flatnonzero(used), part.offsets)
            entries = (np.ones(offsets[-1], np.float32), part.tokens[used], offsets)
            return scipy.sparse.csr_array(entries, (len(part), len(holds))) @ holders

        return scipy.sparse.vstack(list(self.map(count)), format="csr")


def marked_by_document(
    corpus: Corpus | Words, marked: Bool[np.ndarray, "token"]
) -> Int[np.ndarray, "document"]:
    return np.diff(np.searchsorted(np.flatnonzero(marked), corpus.offsets))


def count_passages(
    corpus: Corpus, trained: Bool[np.ndarray, "vocab"], length: int
) -> Int[np.ndarray, "document"]:
    """Return how many passages each document gives: none if it is a copy or has no `trained` term.

    A long document mentions every category somewhere and so tells none apart. One over twice
    `length` gives several passages.
    """
    useful = Passages.whole(corpus).count(trained) > 0
    return (useful & ~corpus.repeats) * (np.maximum(corpus.lengths // length, 1) if length else 1)
