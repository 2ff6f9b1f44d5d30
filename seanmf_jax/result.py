"""What `fit` returns."""

import dataclasses
import functools
import os
from collections.abc import Iterable

import numpy as np
from jaxtyping import Float

from seanmf_jax.bags import Bags
from seanmf_jax.coherence import coherence, distinctness, paper_pmi
from seanmf_jax.factorise import Factorisation
from seanmf_jax.model import Model
from seanmf_jax.refine import Refinement
from topic_core.text.corpus import Corpus


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The model, the topics of the documents that it was trained on, and how the training went."""

    model: Model
    corpus: Corpus
    factorisation: Factorisation  # of the documents that are not empty; finer after a regrouping
    alpha: float
    refinement: Refinement | None
    topic_curve: list[dict[str, float]]  # the scores behind num_topics="auto"
    seconds: dict[str, float]

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {', '.join(terms)}" for name, terms in self.top_terms().items())

    @property
    def converged(self) -> bool:
        return self.factorisation.converged

    @property
    def losses(self) -> Float[np.ndarray, "iteration"]:
        return self.factorisation.losses

    def top_terms(self) -> dict[str, list[str]]:
        """Return each topic's terms, best first."""
        return self.model.top_terms()

    @functools.cached_property
    def weights(self) -> Float[np.ndarray, "document topic"]:
        """Each document's shares of the topics, in input order; zeros for an empty document."""
        return self.model.transform(self.corpus)

    @functools.cached_property
    def labels(self) -> list[str]:
        """Each document's leading topic; "" for an empty document."""
        return self.model.labels(self.weights)

    @property
    def confidence(self) -> Float[np.ndarray, "document"]:
        """The leading topic's share of each document."""
        return self.weights.max(axis=1)

    def scores(self) -> dict[str, float]:
        """Return the NPMI, diversity and the paper's PMI of the topics' first ten terms."""
        topics, bags = self.model.topics, Bags.of(self.corpus, self.model.term_ids)
        return {
            "npmi": coherence(topics, bags),
            "diversity": distinctness(topics),
            "pmi": paper_pmi(bags.counts(), topics.top_terms),
        }

    def transform(self, texts: Iterable[str | None] | Corpus) -> Float[np.ndarray, "text topic"]:
        """Return each new text's shares of the topics."""
        return self.model.transform(texts)

    def predict(self, texts: Iterable[str | None] | Corpus) -> list[str]:
        """Return each new text's leading topic."""
        return self.model.predict(texts)

    def save(self, folder: str | os.PathLike[str]) -> None:
        self.model.save(folder)
