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
from seanmf_jax.topics.ranking import coherent_terms, near_duplicate_test
from seanmf_jax.topics.votes import shares
from seanmf_jax.view import make_view
from topic_core.arrays.ragged import Ragged
from topic_core.arrays.vectors import leading
from topic_core.columns import check_column
from topic_core.errors import InputError
from topic_core.findings.sizes import count_notes, describe_sizes
from topic_core.findings.view import Assessment, View
from topic_core.findings.wording import indented
from topic_core.labelling.deciding import threshold_rows
from topic_core.labelling.documents import MOST_WEIGHTS, Labelling
from topic_core.labelling.reading import Reading
from topic_core.model_inputs import ModelInput, new_corpora
from topic_core.predictor import Predictor
from topic_core.text.corpus import Corpus
from topic_core.text.new_documents import encode, in_vocabulary
from topic_core.text.tf_idf import tf_idf

_LEAST_SAME = 0.7  # the share of its own texts that a model must label as it did before
_NO_DOCUMENTS = "This model was saved without its documents' labels. predict(texts) gives them."


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Result(Model, Predictor):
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
        return self._outcome().documents if self.corpus is None else self._label_corpus()

    def predict(
        self, texts: ModelInput, terms: Iterable[str] | None = None, *, progress: bool = False
    ) -> Labelling:
        """Label new documents, read just as the corpus was. `terms` is as for `transform`."""
        return self._predict(texts, terms, progress=progress)

    @property
    def corpus_shares(self) -> Sequence[float] | None:
        return None if self.corpus is None and not self.saved else super().corpus_shares

    @functools.cached_property
    def weights(self) -> Float[np.ndarray, "document topic"]:
        """Each document's shares of the topics, in input order; zeros for an empty document."""
        if self.documents.weights is None and self.corpus is not None:
            return self.transform(self.corpus)
        return self.documents.probabilities

    @property
    def labels(self) -> list[str]:
        """Each document's best topic, or "" if it has none."""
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

    def describe(self) -> str:
        """Lay the topics out for a terminal, with anything that the reader should know of them."""
        documents = self.findings.view.documents
        warnings, width, lines = self.warnings, max(map(len, self.names)), []
        sizes = describe_sizes(documents, noun="")
        room = max(9, *map(len, sizes))
        for (name, terms), size in zip(self.topics.items(), sizes, strict=True):
            lines.append(f"{name:>{width}} {size:>{room}}  {', '.join(terms)}")
            lines += [indented(f"! {warning}", width + 12) for warning in warnings.get(name, ())]
        return "\n".join(lines + self.notes + count_notes(documents))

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

    def _view_of(self, documents: Labelling, texts: Sequence[str | None] | None = None) -> View:
        return self._described(documents, texts=texts)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model, with its documents' labels but not their text, for `load` to read."""
        outcome = self.saved
        if self.corpus is not None:
            outcome = Outcome(self.documents, self.findings.assessments, self.scores())
        saving.save(self, outcome, folder)

    def _view(self) -> View:
        if self.corpus is not None:
            return self._described(self.documents, self.notes, corpus=self.corpus)
        if self.saved:
            return self._described(self.documents, self.notes, assessments=self.saved.assessments)
        unknown = [Assessment([], [], []) for _ in self.names]
        return self._described(self.predict([]), self.notes, assessments=unknown)

    def _described(self, documents: Labelling, notes: Sequence[str] = (), **fields: Any) -> View:
        return make_view(
            self, documents, notes, weigh=lambda _, part: self.transform(part), **fields
        )

    @property
    def _corpus(self) -> Corpus:
        if self.corpus is None:
            raise InputError(
                "A saved SeaNMF model holds no text, and this needs it. Give the texts that it "
                "was fitted on, as in load(folder, texts)."
            )
        return self.corpus

    def _read(self, part: Corpus, vectors: np.ndarray) -> Reading:
        counts = part.of_terms(self.term_ids).document_term()
        weights, terms = (
            self.learned.weigh(counts, self.config),
            tf_idf(counts, self.learned.term_weights),
        )
        unmentioned = np.broadcast_to(np.float32(0), weights.shape)
        in_scope = np.sign(weights.sum(axis=1))
        return Reading(
            weights, weights, in_scope, unmentioned, terms, vectors, part.words.lengths > 0
        )

    def _keeps_weights(self, cells: int) -> bool:
        return cells <= MOST_WEIGHTS or self.review is not None

    def _with_terms_of(self, documents: Labelling) -> "Result":
        if self.config.ranking != "coherent":
            return self
        rows = threshold_rows(self._corpus)
        counts = self._corpus.take(rows).of_terms(self.term_ids).document_term()
        votes = shares((counts.T @ documents.applies[rows]).toarray())
        new_list = near_duplicate_test(self.vocabulary, self.term_ids)
        top = coherent_terms(
            self.learned.term_factor, votes, counts, self.config.num_terms, new_list
        )
        return dataclasses.replace(self, learned=dataclasses.replace(self.learned, top_terms=top))

    def _further_terms(self, position: int) -> list[str]:
        return self.further_terms(position)

    def _outcome(self) -> Outcome:
        if self.saved is None:
            raise InputError(_NO_DOCUMENTS)
        return self.saved


def load(folder: str | os.PathLike[str], texts: ModelInput | None = None) -> Result:
    """Read a model that `Result.save` or the command line wrote.

    To `check` it, give the `texts` that it was fitted on.
    """
    fields, outcome = saving.load(folder)
    if texts is None:
        return Result(**fields, saved=outcome)
    read = in_vocabulary if isinstance(texts, Corpus) else encode
    corpus = read(texts, fields["vocabulary"])  # type: ignore[arg-type]
    result = Result(**fields, corpus=corpus)
    if outcome:
        check_column("texts", range(len(corpus)), len(outcome.documents))
        if np.mean(result.documents.topic == outcome.documents.topic) < _LEAST_SAME:
            raise InputError("These are not the texts that the model was fitted on, in that order.")
    return result
