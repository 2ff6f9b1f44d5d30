"""A fitted CatE model: all that is saved."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from cate_jax.config import Config
from cate_jax.embedding.epochs import Snapshot
from cate_jax.embedding.space import Space
from cate_jax.labelling.classifier import Classifier
from cate_jax.selection.topics import Topic
from topic_core.labelling.deciding import Decision
from topic_core.labelling.documents import Review
from topic_core.text.vocabulary import Vocabulary


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Model:
    details: tuple[Topic, ...]
    category_vectors: Float[np.ndarray, "category dim"]
    classifier: Classifier
    space: Space
    config: Config
    losses: list[float]  # per word, by epoch
    seconds: dict[str, float]  # by stage
    decision: Decision
    review: Review | None = None
    saved_shares: Sequence[float] | None = None  # of its corpus, which spares labelling that again
    snapshots: tuple[Snapshot, ...] = ()  # by epoch, if `fit` was asked for them; never saved
    columns: tuple[str, ...] = ()  # of the count matrix that it was fitted on, if any

    @property
    def names(self) -> list[str]:
        return [topic.name for topic in self.details]

    @property
    def vocabulary(self) -> Vocabulary:
        return self.space.vocabulary
