"""The text that every baseline reads: CatE's own terms, without stop words and repeats."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Float, Int

from cate_jax.entailment.baselines import Sentences
from topic_core import Corpus, Mentions


@dataclasses.dataclass(frozen=True, eq=False)
class Text:
    corpus: Corpus
    used: Bool[np.ndarray, "vocab"]

    @classmethod
    def of(cls, corpus: Corpus, mentions: Sequence[Mentions] = ()) -> "Text":
        used = ~corpus.vocabulary.is_stop
        for found in mentions:  # a name may be a stop word
            used[found.seeds] = True
        return cls(corpus.take(np.flatnonzero(~corpus.repeats)), used)

    @property
    def terms(self) -> tuple[str, ...]:
        return self.corpus.vocabulary.terms

    @property
    def sentences(self) -> Sentences:
        return Sentences(self.corpus, self.used)

    @functools.cached_property
    def tokens(self) -> Int[np.ndarray, "token"]:
        return self.corpus.tokens[self.used[self.corpus.tokens]]

    @functools.cached_property
    def documents(self) -> Int[np.ndarray, "token"]:
        """The document that each token is in."""
        numbers = np.repeat(np.arange(len(self.corpus), dtype=np.int32), self.corpus.lengths)
        return numbers[self.used[self.corpus.tokens]]

    @functools.cached_property
    def counts(self) -> Int[np.ndarray, "vocab"]:
        return np.bincount(self.tokens, minlength=len(self.terms))

    def bags(self) -> scipy.sparse.csr_array:
        """Return the counts of terms in each document that has any."""
        entries = (np.ones(len(self.tokens), np.float32), (self.documents, self.tokens))
        bags = scipy.sparse.csr_array(entries, shape=(len(self.corpus), len(self.terms)))
        return bags[np.diff(bags.indptr) > 0]

    def contexts(
        self, marks: Int[np.ndarray, "token"], kinds: int, weights: Float[np.ndarray, "distance"]
    ) -> scipy.sparse.csr_array:
        """Count the terms on both sides of the tokens of each mark, such as a term or a topic.

        A term at distance d counts `weights[d - 1]`.
        """
        total = scipy.sparse.csr_array((kinds, len(self.terms)), dtype=np.float32)
        for distance, weight in enumerate(weights, 1):
            left = np.flatnonzero(self.documents[:-distance] == self.documents[distance:])
            centres, neighbours = np.r_[left, left + distance], np.r_[left + distance, left]
            values = np.full(len(centres), weight, np.float32)
            places = (marks[centres], self.tokens[neighbours])
            total += scipy.sparse.csr_array((values, places), shape=total.shape)
        return total
