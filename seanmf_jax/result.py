"""What `fit` and `load` return."""

import dataclasses
import functools
import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from jaxtyping import Float

from seanmf_jax import saving
from seanmf_jax.matrices.sample import draw_sample
from seanmf_jax.model import Model
from seanmf_jax.refinement.record import Refinement
from seanmf_jax.saving import Outcome
from seanmf_jax.topics.coherence import coherence, distinctness, paper_pmi
from seanmf_jax.topics.weights import leading
from seanmf_jax.view import make_view
from topic_core.arrays.ragged import Ragged
from topic_core.errors import InputError
from topic_core.findings.view import Assessment, View
from topic_core.findings.wording import indented
from topic_core.labelling.documents import Labelling
from topic_core.model_inputs import ModelInput, new_corpora
from topic_core.result import TopicResult
from topic_core.text.corpus import Corpus

_NO_DOCUMENTS = "This model was saved without its documents' labels. predict(texts) gives them."


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Result(Model, TopicResult):
    """Each topic's terms, each document's topic, and how the training went."""

    corpus: Corpus | None = None  # a loaded result has `saved` in its place
    saved: Outcome | None = None
    seconds: dict[str, float] = dataclasses.field(default_factory=dict)  # by stage

    def __repr__(self) -> str:
        return self.describe()

    @property
    def topics(self) -> dict[str, list[str]]:
        """Each topic's terms, best first."""
        return dict(zip(self.names, map(self.spelled, self.learned.top_terms), strict=True))

    @functools.cached_property
    def documents(self) -> Labelling:  # type: ignore[override]
        """The labels of the documents that the model was fitted on."""
        return self._outcome().documents if self.corpus is None else self.predict(self.corpus)

    @functools.cached_property
    def weights(self) -> Float[np.ndarray, "document topic"]:
        """Each document's shares of the topics, in input order; zeros for an empty document."""
        if self.documents.weights is None and self.corpus is not None:
            return self.transform(self.corpus)
        return self.documents.probabilities

    @property
    def labels(self) -> list[str]:
        """Each document's leading topic; "" for an empty document."""
        return self.documents.labels

    @property
    def confidence(self) -> Float[np.ndarray, "document"]:
        """The leading topic's share of each document."""
        return self.documents.confidence

    @property
    def converged(self) -> bool | None:
        return self.training.converged

    @property
    def losses(self) -> Float[np.ndarray, "iteration"]:
        return self.training.losses

    @property
    def refinement(self) -> Refinement | None:
        return self.training.refinement

    @property
    def topic_curve(self) -> Sequence[dict[str, float]]:
        return self.training.topic_curve

    def scores(
        self, texts: ModelInput | None = None, terms: Iterable[str] | None = None
    ) -> dict[str, float]:
        """Return the NPMI, diversity and the paper's PMI of the topics' first ten terms.

        They are counted in the corpus or in other `texts`: without copies, and sampled if large.
        """
        if texts is None:
            return dict(self._corpus_scores)
        parts = new_corpora(texts, terms, self.columns, self.vocabulary)
        return self._scores(Ragged.joined([draw_sample(part, self.config) for part in parts]))

    @functools.cached_property
    def _corpus_scores(self) -> dict[str, float]:
        if self.corpus is None:
            return self._outcome().scores
        return self._scores(draw_sample(self.corpus, self.config))

    def _scores(self, sample: Ragged) -> dict[str, float]:
        documents = sample.of_terms(self.term_ids)
        return {
            "npmi": coherence(self.learned, documents),
            "diversity": distinctness(self.learned),
            "pmi": paper_pmi(documents.document_term(), self.learned.top_terms),
        }

    def describe(self, documents: Labelling | None = None) -> str:
        """Lay the topics out for a terminal: with the corpus's sizes and notes, or `documents`'."""
        is_corpus = documents is None
        sizes = (self.findings.view.documents if documents is None else documents).sizes
        warnings, width, lines = self.warnings if is_corpus else {}, max(map(len, self.names)), []
        for name, terms in self.topics.items():
            lines.append(f"{name:>{width}} {sizes[name]:>9,}  {', '.join(terms)}")
            lines += [indented(f"! {warning}", width + 12) for warning in warnings.get(name, ())]
        if sizes[""]:
            lines.append(f"Documents without a term of any topic: {sizes['']:,}.")
        return "\n".join(lines + self.notes * is_corpus)

    @property
    def notes(self) -> list[str]:
        """Sentences on how the training went."""
        lines = [_NO_DOCUMENTS] * (self.corpus is None and not self.saved) + [
            *self.training.left_out
        ]
        if self.topic_curve:
            fewest, most = (self.topic_curve[end]["num_topics"] for end in (0, -1))
            lines.append(f"Chose {len(self.names)} topics, out of {fewest} to {most}.")
        if self.refinement:
            lines.append(self.refinement.summary)
        if self.converged is False:
            lines.append(
                f"The solver was still improving after {len(self.losses)} iterations. "
                "Raise max_iterations to let it finish."
            )
        return lines

    def words(self) -> dict[str, Any]:
        """Return the columns of a table of the model's terms."""
        topic = np.array([*self.names, ""], object)[leading(self.learned.leanings)].tolist()
        return {"term": self.terms, "count": self.vocabulary.counts[self.term_ids], "topic": topic}

    def metrics(self) -> dict[str, Any]:
        """Return the sizes, the scores and the course of the training, as JSON can hold them."""
        metrics = {
            "tokens": self.training.tokens,
            "terms": len(self.term_ids),
            "non_zeros": self.training.non_zeros,
            "num_topics": len(self.names),
            "alpha": self.training.alpha,
            "converged": self.converged,
            "iterations": len(self.losses),
            "losses": self.losses.tolist(),
            "scores": self.scores(),
            "warnings": self.warnings,
            "notes": self.notes,
        }
        if self.refinement:
            verdict = {"accepted": self.refinement.accepted, "summary": self.refinement.summary}
            metrics["refinement"] = verdict | dataclasses.asdict(self.refinement)
        return metrics | ({"topic_curve": self.topic_curve} if self.topic_curve else {})

    def view_of(self, documents: Labelling, texts: Sequence[str | None] | None = None) -> View:
        """Describe the model and some `texts` that it has labelled, for a report."""
        return make_view(self, documents, texts=texts)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model, with its documents' labels but not their text, for `load` to read."""
        outcome = self.saved
        if self.corpus is not None:
            outcome = Outcome(self.documents, self.findings.assessments, self.scores())
        saving.save(self, outcome, folder)

    def _view(self) -> View:
        if self.corpus is not None:
            return make_view(self, self.documents, self.notes, corpus=self.corpus)
        if self.saved:
            return make_view(self, self.documents, self.notes, assessments=self.saved.assessments)
        unknown = [Assessment([], [], []) for _ in self.names]
        return make_view(self, self.predict([]), self.notes, assessments=unknown)

    def _further_terms(self, position: int) -> list[str]:
        return self.further_terms(position)

    def _outcome(self) -> Outcome:
        if self.saved is None:
            raise InputError(_NO_DOCUMENTS)
        return self.saved


def load(folder: str | os.PathLike[str]) -> Result:
    """Read a model that `Result.save` or the command line wrote."""
    fields, outcome = saving.load(folder)
    return Result(**fields, saved=outcome)
