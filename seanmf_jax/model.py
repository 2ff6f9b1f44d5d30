"""A fitted SeaNMF model: all that is saved."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from jaxtyping import Float, Int

from seanmf_jax.config import Config
from seanmf_jax.refinement.record import Refinement
from seanmf_jax.topics.ranking import heaviest
from seanmf_jax.topics.weights import Topics, leading
from topic_core.labelling.documents import MOST_WEIGHTS, Labelling
from topic_core.model_inputs import ModelInput, new_corpora
from topic_core.text.corpus import pandas_index
from topic_core.text.near_duplicates import NearDuplicates
from topic_core.text.vocabulary import Vocabulary

_BLOCK_WEIGHTS = 2**22  # texts x topics that are weighed at once


@dataclasses.dataclass(frozen=True, eq=False)
class Training:
    """How the training went. The defaults are for a model that was saved without this."""

    losses: Float[np.ndarray, "iteration"] = dataclasses.field(default_factory=lambda: np.zeros(0))
    converged: bool | None = None
    alpha: float | None = None
    non_zeros: int = 0  # of A and S
    tokens: int = 0
    refinement: Refinement | None = None
    topic_curve: Sequence[dict[str, float]] = ()  # the scores behind num_topics="auto"
    left_out: Sequence[str] = ()  # sentences on what the topics were not learned from


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Model:
    names: tuple[str, ...]  # a category's name as typed, or the topic's number
    learned: Topics
    vocabulary: Vocabulary
    term_ids: Int[np.ndarray, "term"]  # each row of W, as an id in the vocabulary
    config: Config
    columns: tuple[str, ...]  # of the count matrix that it was fitted on, if any
    training: Training

    @property
    def terms(self) -> list[str]:
        """The term of each row of `learned.term_factor`."""
        return self.spelled(slice(None))

    def spelled(self, rows: Int[np.ndarray, "row"] | slice) -> list[str]:
        """Return the terms of these rows of W."""
        return [self.vocabulary.terms[index] for index in self.term_ids[rows]]

    def further_terms(self, topic: int, count: int = 20) -> list[str]:
        """Return a topic's heaviest terms after those that it lists, without near duplicates."""
        top, listed = self.learned.top_terms[topic], NearDuplicates(self.vocabulary)
        heavy = heaviest(self.learned.term_factor[:, topic], 2 * (len(top) + count))
        admitted = [row for row in (*top, *heavy) if listed.admit(self.term_ids[row])]
        return self.spelled(np.array([row for row in admitted if row not in top][:count], int))

    def transform(
        self, texts: ModelInput, terms: Iterable[str] | None = None
    ) -> Float[np.ndarray, "text topic"]:
        """Return each text's shares of the topics. Zeros, if none has any of its terms.

        `terms` names the columns of a count matrix, where they are not those of the training.
        """
        return np.concatenate(list(self._weights(texts, terms)))

    def predict(self, texts: ModelInput, terms: Iterable[str] | None = None) -> Labelling:
        """Label new documents, read just as the corpus was. The arguments are `transform`'s."""
        parts, cells = [], 0
        for block in self._weights(texts, terms):
            cells += block.size
            topic, kept = leading(block), block if cells <= MOST_WEIGHTS else None
            in_scope = (topic >= 0).astype(np.float32)
            parts.append(Labelling(self.names, topic, block.max(axis=1), in_scope, kept))
        return Labelling.joined(parts, pandas_index(texts))

    def _weights(self, texts: ModelInput, terms: Iterable[str] | None) -> Iterator[np.ndarray]:
        yield np.zeros((0, len(self.names)), np.float32)  # in case there are no texts
        size = _BLOCK_WEIGHTS // len(self.names)
        for part in new_corpora(texts, terms, self.columns, self.vocabulary):
            counts = part.of_terms(self.term_ids).document_term()
            for first in range(0, len(part), size):
                yield self.learned.weigh(counts[first : first + size], self.config)
