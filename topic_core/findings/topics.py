"""What a reader wants of each topic: its size, documents that show it, and reasons for doubt."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from topic_core.findings.examples import (
    Candidates,
    Quotation,
    Sample,
    choose_candidates,
    sample_quota,
)
from topic_core.findings.view import Assessment, TopicView, TopicWarning, View
from topic_core.findings.warnings import find_warnings
from topic_core.labelling.documents import IN_SCOPE

_BEST, _DOUBTFUL = 3, 2  # documents of each topic


class Finding(NamedTuple):
    position: int  # in `View.topics`
    topic: TopicView
    size: int  # documents that are about it
    labelled: int  # documents that got its label, in scope or not
    share: float  # `size` over all documents with text
    warnings: list[TopicWarning]
    best_rows: list[int]
    doubtful_rows: list[int]


@dataclasses.dataclass(frozen=True, eq=False)
class Findings:
    view: View

    @property
    def assigned(self) -> Int[np.ndarray, "document"]:
        """Each document's label as a position in `view.topics`, or -1."""
        return self.view.documents.topic

    @functools.cached_property
    def counted(self) -> Bool[np.ndarray, "document"]:
        """Whether each document counts towards its topic's size."""
        return (self.assigned >= 0) & (self.view.documents.in_scope >= IN_SCOPE)

    @functools.cached_property
    def total(self) -> int:
        """The documents that have a label."""
        return int(np.count_nonzero(self.assigned >= 0))

    @functools.cached_property
    def topics(self) -> list[Finding]:
        """Every topic, the largest first."""
        findings = []
        for index, (topic, rows) in enumerate(zip(self.view.topics, self._labelled, strict=True)):
            size = self._size(index)
            share = size / max(self.total, 1)
            findings.append(Finding(index, topic, size, len(rows), share, *self.assessments[index]))
        return sorted(findings, key=lambda finding: -finding.size)

    @functools.cached_property
    def assessments(self) -> Sequence[Assessment]:
        """Each topic's warnings and examples, in the model's order."""
        view, count = self.view, len(self.view.topics)
        if view.assessments is not None:
            return view.assessments
        quota = sample_quota(view)
        chosen = [self._candidates(index, quota, _BEST) for index in range(count)]
        sample = Sample(view, itertools.chain(*chosen))
        evidence = [sample.evidence(i, self._size(i), chosen[i].spread) for i in range(count)]
        assessments = []
        for index, signs in enumerate(find_warnings(view, evidence)):
            best = list(sample.best(index, chosen[index], _BEST))
            doubtful = sample.doubtful(np.setdiff1d(chosen[index].least_sure, best), _DOUBTFUL)
            assessments.append(Assessment([*view.topics[index].warnings, *signs], best, doubtful))
        return assessments

    def best_documents(self, topic: int, count: int) -> dict[int, float]:
        """Return the rows that best show a topic, with their scores."""
        candidates = self._candidates(topic, sample_quota(self.view), count)
        return Sample(self.view, candidates[:2]).best(topic, candidates, count)

    def quotations(self, topic: int, rows: Sequence[int]) -> list[Quotation]:
        """Explain some of a topic's examples, if their text is at hand."""
        return [self._examples.quotation(topic, row) for row in rows if self.view.has_text]

    @functools.cached_property
    def _examples(self) -> Sample:
        return Sample(self.view, (a.best_rows + a.doubtful_rows for a in self.assessments))

    @functools.cached_property
    def _labelled(self) -> list[np.ndarray]:
        """The rows that have each label."""
        order, topics = np.argsort(self.assigned, stable=True), np.arange(len(self.view.topics))
        return np.split(order, np.searchsorted(self.assigned[order], topics))[1:]

    def _size(self, topic: int) -> int:
        return int(np.count_nonzero(self.counted[self._labelled[topic]]))

    def _candidates(self, topic: int, quota: int, wanted: int) -> Candidates:
        """A topic that no document is about still has its nearest ones."""
        rows = self._labelled[topic]
        members = rows[self.counted[rows]]
        return choose_candidates(self.view, members if len(members) else rows, quota, wanted)
