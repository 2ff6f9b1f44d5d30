"""From chances to a yes or no for each document and category. Both models share this.

A document has its nearest category if its score reaches that category's threshold, which is set so
that the tally is the number that the chances lead one to expect. It then has any other category
whose own chance is high enough.
"""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse
from jaxtyping import Float, Int

from topic_core.arrays.sampling import sample_rows
from topic_core.arrays.vectors import leading
from topic_core.labelling.correction import Correction, corrected, fit_correction
from topic_core.labelling.documents import Labelling, Review
from topic_core.labelling.reading import Reading
from topic_core.labelling.settings import ListSettings
from topic_core.labelling.verdicts import UNKNOWN, Verdicts
from topic_core.metrics import label_set_scores
from topic_core.text.corpus import Corpus

FURTHER = 0.35  # under a half, since a label that is right so often still raises F1
_THRESHOLD_RANGE = (0.15, 0.5)
_SAMPLE_TOKENS = 2**21


class Decision(NamedTuple):
    """All that labelling a text needs beside the model's reading of it."""

    thresholds: Float[np.ndarray, "category"]  # for the nearest category
    further: Float[np.ndarray, "category"]  # for any other
    corrections: tuple[Correction, ...] = ()  # from verdicts, in the order in which they apply
    of_corpus: int = -1  # the place of the one from the model's own corpus, if any

    def without_corpus_verdicts(self) -> "Decision":
        others = (c for place, c in enumerate(self.corrections) if place != self.of_corpus)
        return self._replace(corrections=tuple(others), of_corpus=-1)

    @classmethod
    def fixed(cls, categories: int, threshold: float) -> "Decision":
        """Give each document its nearest category or none, by one threshold."""
        return cls(np.full(categories, threshold, np.float32), np.full(categories, 2, np.float32))


def adjusted(
    reading: Reading, corrections: Sequence[Correction], settings: ListSettings
) -> Reading:
    """Apply the corrections, and what the user has said of the list."""
    reading = functools.reduce(corrected, corrections, reading)
    if settings.complete:
        covered = reading.in_scope > 0
        chances = np.maximum(reading.chances, reading.shares * covered[:, None])
        reading = reading._replace(chances=chances, in_scope=covered.astype(np.float32))
    if settings.one_label:
        reading = reading._replace(chances=reading.shares * reading.in_scope[:, None])
    return reading


def label(
    reading: Reading, decision: Decision, names: Sequence[str], settings: ListSettings
) -> Labelling:
    """Label documents, each by itself."""
    return _decided(adjusted(reading, decision.corrections, settings), decision, names, settings)


def _decided(
    reading: Reading, decision: Decision, names: Sequence[str], settings: ListSettings
) -> Labelling:
    nearest, rows = leading(reading.shares), np.arange(len(reading.shares))
    least = 0 if settings.complete else decision.thresholds[nearest]
    labelled = (reading.in_scope > 0) & (_scores(reading) >= least)
    applies = (reading.chances >= decision.further) & (labelled & (not settings.one_label))[:, None]
    applies[rows, nearest] = labelled
    return Labelling(
        names=names,
        topic=nearest,
        confidence=reading.shares[rows, nearest].astype(np.float32),
        in_scope=reading.in_scope.astype(np.float32),
        applies=scipy.sparse.csr_array(np.where(applies, reading.chances, 0), dtype=np.float32),
        has_words=reading.has_words,
        weights=reading.chances.astype(np.float32),
    )


def _scores(reading: Reading) -> Float[np.ndarray, "document"]:
    """A document that surely has some category deserves its nearest, even if that is unsure."""
    return (reading.chances.max(1) + reading.in_scope) / 2


def fit_thresholds(
    sample: Reading, further: Float[np.ndarray, "category"]
) -> Float[np.ndarray, "category"]:
    """Return the scores at which each category's tally in a sample is the sum of its chances."""
    nearest, scores = leading(sample.shares), _scores(sample)
    thresholds = np.zeros(len(further), np.float32)
    for category, chances in enumerate(sample.chances.T):
        is_nearest = nearest == category
        wanted = chances.sum() - np.count_nonzero(chances[~is_nearest] >= further[category])
        ranked = np.r_[1, np.sort(scores[is_nearest])[::-1], 0]
        at = int(np.clip(round(wanted), 0, len(ranked) - 2))
        thresholds[category] = (ranked[at] + ranked[at + 1]) / 2
    return thresholds.clip(*_THRESHOLD_RANGE)


def threshold_rows(corpus: Corpus) -> Int[np.ndarray, "chosen"]:
    """Return the documents that thresholds are fitted on. Copies of one text would sway them."""
    return np.sort(sample_rows(corpus.words.lengths * ~corpus.repeats, _SAMPLE_TOKENS))


def learn(
    read: Callable[[np.ndarray], Reading],
    usual_rows: Int[np.ndarray, "chosen"],
    verdicts: Verdicts,
    before: Decision,
    names: Sequence[str],
    settings: ListSettings,
    term_vectors: Float[np.ndarray, "term dim"] | None,
) -> tuple[Decision, Review]:
    """Add a correction to a decision, and fit its thresholds again.

    `read` gives the reading of some rows of the documents that the verdicts are on.
    """
    plain = ListSettings()
    checked, sample = (
        adjusted(read(rows), before.corrections, plain) for rows in (verdicts.rows, usual_rows)
    )
    correction, left_out = fit_correction(checked, verdicts.values, sample, term_vectors)
    further = np.full(len(names), FURTHER, np.float32)
    thresholds = fit_thresholds(adjusted(sample, [correction], settings), further)
    after = Decision(thresholds, further, (*before.corrections, correction), before.of_corpus)
    checked, sample = (adjusted(reading, (), settings) for reading in (checked, sample))
    # Thresholds that an earlier correction left would not suit the model without it.
    start = before._replace(thresholds=fit_thresholds(sample, before.further))
    unaided = _decided(checked, start if before.thresholds.any() else before, names, settings)
    scores = {"before": _f1(unaided, verdicts)}
    if left_out is None:
        return after, Review(verdicts, unaided.probabilities, scores)
    tested = _decided(adjusted(left_out, (), settings), after, names, settings)
    return after, Review(verdicts, tested.probabilities, scores | {"after": _f1(tested, verdicts)})


def _f1(labelling: Labelling, verdicts: Verdicts) -> float:
    given = labelling.applies.toarray().astype(bool) & (verdicts.values != UNKNOWN)
    return label_set_scores(given, verdicts.values == 1)["f1"]


def with_verdicts(labelling: Labelling, review: Review | None) -> Labelling:
    """Let each checked row keep its verdict."""
    if review is None:
        return labelling
    rows, values, _ = review.verdicts
    earlier = labelling.applies[rows].toarray()
    applies = np.where(values == UNKNOWN, earlier, values)
    chances = np.where(values == UNKNOWN, labelling.probabilities[rows], values)
    # Among the categories of a verdict, the best is the one that the model thinks likeliest.
    best = np.argmax((applies > 0) * (1 + chances + labelling.probabilities[rows]), axis=1)
    has_any = applies.any(1)
    nearest = np.where(has_any, best, labelling.topic[rows])
    is_full = (values != UNKNOWN).all(1)

    def changed(column: np.ndarray, new: np.ndarray) -> np.ndarray:
        column = column.copy()
        column[rows] = new
        return column

    order = np.arange(len(labelling))
    order[rows] = len(labelling) + np.arange(len(rows))
    stacked = scipy.sparse.vstack([labelling.applies, scipy.sparse.csr_array(applies)], "csr")
    moved = set(rows[nearest != labelling.topic[rows]].tolist())
    return dataclasses.replace(
        labelling,
        topic=changed(labelling.topic, nearest),
        confidence=changed(
            labelling.confidence, np.where(has_any & is_full, 1, labelling.confidence[rows])
        ),
        in_scope=changed(
            labelling.in_scope, np.where(is_full, has_any, np.minimum(chances.sum(1), 1))
        ),
        applies=stacked[order],
        weights=changed(labelling.probabilities, chances),
        terms=labelling.terms
        and [[] if row in moved else t for row, t in enumerate(labelling.terms)],
        review=review,
    )
