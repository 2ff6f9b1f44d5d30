"""What `fit` returns."""

import collections
import dataclasses
import functools
import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from jaxtyping import Float

from seanmf_jax.factorisation.restarts import Factorisation
from seanmf_jax.model import Assignment, Model
from seanmf_jax.refinement.published import Refinement
from topic_core.reading.texts import Texts
from topic_core.result import Showable
from topic_core.text.corpus import Corpus

if TYPE_CHECKING:
    from topic_core.findings.view import View


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Result(Showable):
    """The model, the topics of the documents that it was trained on, and how the training went."""

    model: Model
    corpus: Corpus
    factorisation: Factorisation  # of the documents that are not empty; finer after a regrouping
    alpha: float
    non_zeros: int  # of A and S
    refinement: Refinement | None
    topic_curve: list[dict[str, float]]  # the scores behind num_topics="auto"
    seconds: dict[str, float]
    left_out: tuple[str, ...]  # sentences on what the topics were not learned from

    def __repr__(self) -> str:
        return self.describe()

    @property
    def converged(self) -> bool:
        return self.factorisation.converged

    @property
    def losses(self) -> Float[np.ndarray, "iteration"]:
        return self.factorisation.losses

    @property
    def topics(self) -> dict[str, list[str]]:
        """Each topic's terms, best first."""
        return self.model.top_terms()

    @functools.cached_property
    def weights(self) -> Float[np.ndarray, "document topic"]:
        """Each document's shares of the topics, in input order; zeros for an empty document."""
        return self.model.transform(self.corpus)

    @functools.cached_property
    def assignment(self) -> Assignment:
        return self.model.assign(self.corpus)

    @property
    def labels(self) -> list[str]:
        """Each document's leading topic; "" for an empty document."""
        return self.assignment.labels

    @property
    def confidence(self) -> Float[np.ndarray, "document"]:
        """The leading topic's share of each document."""
        return self.assignment.confidence

    def scores(self) -> dict[str, float]:
        """Return the NPMI, diversity and the paper's PMI of the topics' first ten terms."""
        return self.model.score(self.corpus)

    def describe(self) -> str:
        """Return the topics with their sizes, and anything that the reader should know of them."""
        return "\n".join([self.model.describe(collections.Counter(self.labels)), *self.notes])

    @property
    def notes(self) -> list[str]:
        """Sentences on how the training went."""
        lines = list(self.left_out)
        if self.topic_curve:
            fewest, most = (self.topic_curve[end]["num_topics"] for end in (0, -1))
            lines.append(f"Chose {len(self.model.names)} topics, out of {fewest} to {most}.")
        if self.refinement:
            lines.append(self.refinement.summary)
        if not self.converged:
            lines.append(
                f"The solver was still improving after {len(self.losses)} iterations. "
                "Raise max_iterations to let it finish."
            )
        return lines

    def words(self) -> dict[str, Any]:
        """Return the columns of a table of the model's terms."""
        model = self.model
        weights = model.learned.term_factor if model.learned.votes is None else model.learned.votes
        counts = model.vocabulary.counts[model.term_ids]
        return {"term": model.terms, "count": counts, "topic": model.labels(weights)}

    def metrics(self) -> dict[str, Any]:
        """Return the sizes, the scores and the course of the training, as JSON can hold them."""
        metrics = {
            "tokens": self.corpus.num_words,
            "terms": len(self.model.term_ids),
            "non_zeros": self.non_zeros,
            "num_topics": len(self.model.names),
            "alpha": self.alpha,
            "converged": self.converged,
            "iterations": len(self.losses),
            "losses": self.losses.tolist(),
            "scores": self.scores(),
            "notes": self.notes,
        }
        if self.refinement:
            verdict = {"accepted": self.refinement.accepted, "summary": self.refinement.summary}
            metrics["refinement"] = verdict | dataclasses.asdict(self.refinement)
        return metrics | ({"topic_curve": self.topic_curve} if self.topic_curve else {})

    def transform(
        self, texts: Texts, terms: Iterable[str] | None = None
    ) -> Float[np.ndarray, "text topic"]:
        """Return each new text's shares of the topics."""
        return self.model.transform(texts, terms)

    def predict(self, texts: Texts, terms: Iterable[str] | None = None) -> list[str]:
        """Return each new text's leading topic."""
        return self.model.predict(texts, terms)

    def view(self, texts: Sequence[str | None] | None = None) -> "View":
        """Describe the result for a report."""
        from seanmf_jax.view import view

        return view(self.model, texts, self.labels, self.confidence, self)

    def save(self, folder: str | os.PathLike[str]) -> None:
        self.model.save(folder)
