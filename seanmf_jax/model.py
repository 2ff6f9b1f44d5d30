"""A fitted SeaNMF model: all that is saved."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Int

from seanmf_jax.config import Config
from seanmf_jax.refinement.record import Refinement
from seanmf_jax.topics.ranking import heaviest
from seanmf_jax.topics.weights import Topics
from topic_core.labelling.deciding import FURTHER, Decision
from topic_core.labelling.documents import Review
from topic_core.text.near_duplicates import NearDuplicates
from topic_core.text.vocabulary import Vocabulary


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
    decision: Decision
    review: Review | None = None
    saved_shares: Sequence[float] | None = None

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


def first_decision(names: Sequence[str]) -> Decision:
    """Every text has its leading topic. It also has a named one that holds enough of it."""
    further = np.where([name.isdecimal() for name in names], 2, FURTHER).astype(np.float32)
    return Decision(np.zeros(len(names), np.float32), further)
