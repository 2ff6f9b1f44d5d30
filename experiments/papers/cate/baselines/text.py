"""The text that every baseline reads: CatE's own terms, without stop words and repeats."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Float, Int

from cate_jax.entailment.baselines import Sentences
from topic_core import Corpus, Mentions
from topic_core.arrays.ragged import Ragged


@dataclasses.dataclass(frozen=True, eq=False)
class Text:
    corpus: Corpus
    used: Bool[np.ndarray, "vocab"]

    @classmethod
    def of(cls, corpus: Corpus, mentions: Sequence[Mentions] = ()) -> "Text":
        used = ~corpus.vocabulary.is_stop
        for mention in mentions:  # a name may be a stop word
            used[mention.seeds] = True
        return cls(corpus.take(np.flatnonzero(~corpus.repeats)), used)

    @property
    def terms(self) -> tuple[str, ...]:
        return self.corpus.vocabulary.terms

    @property
    def sentences(self) -> Sentences:
        return Sentences(self.corpus, self.used)

    @functools.cached_property
    def content(self) -> Ragged:
        """The documents, in the `used` terms alone."""
        return self.corpus.where(self.used[self.corpus.tokens])

    @functools.cached_property
    def counts(self) -> Int[np.ndarray, "vocab"]:
        return np.bincount(self.content.tokens, minlength=len(self.terms))

    def contexts(
        self, marks: Int[np.ndarray, "token"], kinds: int, weights: Float[np.ndarray, "distance"]
    ) -> scipy.sparse.csr_array:
        """Count the terms on both sides of the tokens of each mark, such as a term or a topic.

        A term at distance d counts `weights[d - 1]`.
        """
        tokens, documents = self.content.tokens, self.content.token_documents()
        total = scipy.sparse.csr_array((kinds, len(self.terms)), dtype=np.float32)
        for distance, weight in enumerate(weights, 1):
            left = np.flatnonzero(documents[:-distance] == documents[distance:])
            centres, neighbours = np.r_[left, left + distance], np.r_[left + distance, left]
            values = np.full(len(centres), weight, np.float32)
            places = (marks[centres], tokens[neighbours])
            total += scipy.sparse.csr_array((values, places), shape=total.shape)
        return total
