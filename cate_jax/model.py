"""A fitted CatE model: all that is saved."""

import dataclasses

import numpy as np
from jaxtyping import Float

from cate_jax.config import Config
from cate_jax.embedding.epochs import Snapshot
from cate_jax.embedding.space import Space
from cate_jax.labelling.classifier import Classifier
from cate_jax.selection.topics import Topic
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
    snapshots: tuple[Snapshot, ...] = ()  # by epoch, if `fit` was asked for them; never saved
    columns: tuple[str, ...] = ()  # of the count matrix that it was fitted on, if any

    @property
    def names(self) -> list[str]:
        return [topic.name for topic in self.details]

    @property
    def vocabulary(self) -> Vocabulary:
        return self.space.vocabulary
