"""How either model labels documents, and learns from a person's verdicts."""

import abc
import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from jaxtyping import Float

from topic_core.arrays.rows import offsets_of
from topic_core.errors import InputError
from topic_core.findings.topics import Findings
from topic_core.findings.view import View
from topic_core.labelling.deciding import (
    Decision,
    adjusted,
    label,
    learn,
    threshold_rows,
    with_verdicts,
)
from topic_core.labelling.documents import Labelling, Review
from topic_core.labelling.reading import Reading, Vectors, no_vectors, read_in_parts
from topic_core.labelling.verdict_sources import Checked, read_verdicts
from topic_core.labelling.verdicts import Verdicts
from topic_core.model_inputs import ModelInput, new_corpora
from topic_core.result import TopicResult
from topic_core.text.corpus import Corpus, pandas_index


class Predictor(TopicResult):
    """A subclass is a frozen dataclass, which reads documents. The rest is the same for both."""

    columns: tuple[str, ...]
    vocabulary: Any
    config: Any
    decision: Decision
    review: Review | None  # of the model's own corpus
    saved_shares: Sequence[float] | None

    @property
    @abc.abstractmethod
    def _corpus(self) -> Corpus:
        """The documents that the model was fitted on."""

    @abc.abstractmethod
    def _read(self, part: Corpus, vectors: np.ndarray) -> Reading: ...

    @abc.abstractmethod
    def _view_of(self, documents: Labelling, texts: Sequence[str | None]) -> View: ...

    @abc.abstractmethod
    def _with_terms_of(self, documents: Labelling) -> Self:
        """Return the result with terms that are chosen again, for these labels of its corpus."""

    @property
    def _corpus_vectors(self) -> Vectors:
        return no_vectors

    def _new_vectors(self, given: Any, documents: Callable[[], int], progress: bool) -> Vectors:
        if given is not None:
            raise InputError("This model labels texts by their terms alone. Leave out vectors.")
        return no_vectors

    @property
    def _term_vectors(self) -> np.ndarray | None:
        return None

    def _explained(self, labelling: Labelling, reading: Reading) -> Labelling:
        return labelling

    @property
    def corpus_shares(self) -> Sequence[float] | None:
        """The share of the model's own corpus that has each topic, if that is known."""
        return self.saved_shares or (self.documents.sizes / len(self.documents)).tolist()

    def check(self, checked: Checked, *, checked_at_random: bool = False, ids: Any = None) -> Self:
        """Return the result after it has learned from verdicts on its corpus, and any earlier ones.

        Args:
            checked: A verdict or nothing for each document, a mapping from rows to verdicts, or a
                file or table with `row` or `id`, and `categories`.
            checked_at_random: Whether these rows are a random sample, which gives counts intervals.
            ids: What the documents are called, if not the index of their pandas column.
        """
        corpus = self._corpus
        ids = corpus.index if ids is None else ids
        verdicts = read_verdicts(
            checked, checked_at_random, list(self.topics), len(corpus), ids, corpus.text
        )
        return self.with_verdicts(
            self.review.verdicts.updated(verdicts) if self.review else verdicts
        )

    def with_verdicts(self, verdicts: Verdicts) -> Self:
        """`check` for verdicts that have been read, in place of any earlier ones on the corpus."""
        if not len(verdicts.rows):
            return self
        corpus, before = self._corpus, self.decision.without_corpus_verdicts()

        def read(rows: np.ndarray) -> Reading:
            return Reading.joined(list(self._readings(corpus, self._corpus_vectors, rows)))

        decision, review = self._learn(read, threshold_rows(corpus), verdicts, before)
        decision = decision._replace(of_corpus=len(before.corrections))
        learned = self._changed(decision=decision, review=review)
        return learned._with_terms_of(learned.documents)

    def learn_from(
        self,
        texts: ModelInput,
        checked: Checked,
        *,
        checked_at_random: bool = False,
        ids: Any = None,
        progress: bool = False,
    ) -> tuple[Self, Labelling]:
        """Learn from verdicts on new texts. Return the new result, and its labels of those texts.

        The arguments are those of `check`.
        """
        parts = list(new_corpora(texts, None, self.columns, self.vocabulary))
        starts, index = offsets_of(np.array(list(map(len, parts)))), pandas_index(texts)
        ids = index if ids is None else ids

        def text(row: int) -> str:
            part = np.searchsorted(starts, row, "right") - 1
            return parts[part].text(row - starts[part])

        names = list(self.topics)
        verdicts = read_verdicts(checked, checked_at_random, names, starts[-1], ids, text)
        vectors = self._new_vectors(None, lambda: starts[-1], progress)
        reading = Reading.joined([r for part in parts for r in self._readings(part, vectors)])
        sample = np.concatenate(
            [at + threshold_rows(p) for at, p in zip(starts, parts, strict=False)]
        )
        decision, review = self._learn(reading.take, sample, verdicts, self.decision)
        labelled = self._explained(label(reading, decision, names, self.config), reading)
        # The corpus's rows keep their verdicts, but their errors are no longer this model's.
        stale = self.review and self.review._replace(unseen=np.nan * self.review.unseen)
        learned = self._changed(decision=decision, review=stale)
        return learned, dataclasses.replace(with_verdicts(labelled, review), index=index)

    def view_of(self, documents: Labelling, texts: Sequence[str | None]) -> View:
        """Describe the model and some `texts` that it has labelled, for a report."""
        view = self._view_of(documents, texts)
        return dataclasses.replace(view, assessments=Findings(view).assessments)

    def _label_corpus(self) -> Labelling:
        labelled = self._labelled(
            self._readings(self._corpus, self._corpus_vectors), self._corpus.index
        )
        return with_verdicts(labelled, self.review)

    def _predict(
        self,
        texts: ModelInput,
        terms: Iterable[str] | None,
        given: Any = None,
        progress: bool = False,
    ) -> Labelling:
        return self._labelled(
            self._new_readings(texts, terms, given, progress), pandas_index(texts)
        )

    def transform(
        self, texts: ModelInput, terms: Iterable[str] | None = None
    ) -> Float[np.ndarray, "text topic"]:
        """Return the `probabilities` of any number of new texts.

        `terms` names the columns of a count matrix, where they are not those of the training.
        """
        readings = self._new_readings(texts, terms, None, False)
        parts = [adjusted(r, self.decision.corrections, self.config).chances for r in readings]
        return np.concatenate(parts, dtype=np.float32)

    def _new_readings(
        self, texts: ModelInput, terms: Iterable[str] | None, given: Any, progress: bool
    ) -> Iterator[Reading]:
        parts: Any = new_corpora(texts, terms, self.columns, self.vocabulary)
        parts, done = parts if given is None else list(parts), 0
        vectors = self._new_vectors(given, lambda: sum(map(len, parts)), progress)
        for part in parts:
            yield from self._readings(part, lambda some, rows, at=done: vectors(some, at + rows))  # type: ignore[misc]
            done += len(part)

    def _readings(
        self, corpus: Corpus, vectors: Vectors, rows: np.ndarray | None = None
    ) -> Iterator[Reading]:
        rows = np.arange(len(corpus)) if rows is None else rows
        return read_in_parts(self._read, corpus, vectors, rows, len(self.decision.thresholds))

    def _labelled(self, readings: Iterable[Reading], index: Any) -> Labelling:
        parts, names, cells = [], list(self.topics), 0
        for reading in readings:
            part = self._explained(label(reading, self.decision, names, self.config), reading)
            cells += reading.chances.size
            parts.append(
                part if self._keeps_weights(cells) else dataclasses.replace(part, weights=None)
            )
        return Labelling.joined(parts, index)

    def _keeps_weights(self, cells: int) -> bool:
        return True

    def _learn(
        self, read: Any, sample: np.ndarray, verdicts: Verdicts, before: Decision
    ) -> tuple[Decision, Review]:
        return learn(
            read, sample, verdicts, before, list(self.topics), self.config, self._term_vectors
        )

    def _changed(self, **fields: Any) -> Self:
        return dataclasses.replace(self, **{"saved_shares": None} | fields)  # type: ignore[type-var]
