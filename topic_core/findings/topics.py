"""What a reader wants of each topic: its size, documents that show it, and reasons for doubt."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from topic_core.findings.examples import (
    Candidates,
    Quotation,
    Sample,
    choose_candidates,
    sample_quota,
)
from topic_core.findings.view import Assessment, TopicView, TopicWarning, View
from topic_core.findings.warnings import find_warnings
from topic_core.labelling.counts import count_labels

_BEST, _DOUBTFUL = 3, 2  # documents of each topic


class Finding(NamedTuple):
    position: int  # in `View.topics`
    topic: TopicView
    size: int  # documents that have it among their categories
    share: float  # `size` over all documents
    interval: tuple[float, float, float] | None  # its estimated size and bounds, from checked rows
    warnings: list[TopicWarning]
    best_rows: list[int]
    doubtful_rows: list[int]


@dataclasses.dataclass(frozen=True, eq=False)
class Findings:
    view: View

    @property
    def total(self) -> int:
        return len(self.view.documents)

    @functools.cached_property
    def topics(self) -> list[Finding]:
        """Every topic, the largest first: by its estimate, where there is one."""
        _, (sizes,), *bounds = count_labels(self.view.documents)
        findings = []
        for index, (topic, size) in enumerate(zip(self.view.topics, sizes.tolist(), strict=True)):
            estimate, low, high = (float(column[0, index]) for column in bounds)
            interval = None if np.isnan(estimate) else (estimate, low, high)
            share = size / max(self.total, 1)
            findings.append(Finding(index, topic, size, share, interval, *self.assessments[index]))
        return sorted(findings, key=lambda f: -(f.interval[0] if f.interval else f.size))

    @functools.cached_property
    def assessments(self) -> Sequence[Assessment]:
        """Each topic's warnings and examples, in the model's order."""
        view, count = self.view, len(self.view.topics)
        if view.assessments is not None:
            return view.assessments
        quota = sample_quota(view)
        chosen = [self._candidates(index, quota, _BEST) for index in range(count)]
        sample = Sample(view, itertools.chain(*chosen))
        evidence = [
            sample.evidence(i, len(self._members[i]), chosen[i].spread) for i in range(count)
        ]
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
    def _members(self) -> list[np.ndarray]:
        """The rows that have each topic."""
        by_topic = self.view.documents.applies.tocsc()
        return np.split(by_topic.indices, by_topic.indptr[1:-1])

    def _candidates(self, topic: int, quota: int, wanted: int) -> Candidates:
        """Examples have the topic as their best. One that no document has shows its nearest."""
        members, nearest = self._members[topic], self.view.documents.topic
        firsts = members[nearest[members] == topic]
        rows = firsts if len(firsts) else np.flatnonzero(nearest == topic)
        return choose_candidates(self.view, rows, quota, wanted)
