"""What a reader wants of each topic: its size, documents that show it, and reasons for doubt."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Int

from topic_core.findings.view import Doubt, TopicView, View
from topic_core.findings.warnings import ENOUGH_SAMPLED, Evidence, find_doubts
from topic_core.result import IN_SCOPE
from topic_core.text.corpus import Corpus

_SAMPLE_TOKENS = 300_000
_SAMPLE_DOCUMENTS = 20_000
_SAMPLE_WEIGHTS = 10_000_000
_TELLING_TERMS = 3


class Example(NamedTuple):
    row: int
    confidence: float
    terms: list[str]  # those in it that lean most to its topic
    rival: int  # the runner-up, or -1
    rival_weight: float
    rival_terms: list[str]


class Finding(NamedTuple):
    position: int  # in `View.topics`
    topic: TopicView
    size: int  # documents that are about it
    labelled: int  # documents that got its label, in scope or not
    share: float  # `size` over all documents with text
    doubts: list[Doubt]
    best: list[Example]
    doubtful: list[Example]


@dataclasses.dataclass(frozen=True, eq=False)
class Findings:
    view: View

    @functools.cached_property
    def assigned(self) -> Int[np.ndarray, "document"]:
        """Each document's label as a position in `view.topics`, or -1."""
        places = {topic.name: index for index, topic in enumerate(self.view.topics)}
        found = map(places.get, self.view.labels, itertools.repeat(-1))
        return np.fromiter(found, np.int16, len(self.view.labels))

    @functools.cached_property
    def counted(self) -> Bool[np.ndarray, "document"]:
        """Whether each document counts towards its topic's size."""
        scope = self.view.in_scope
        return (self.assigned >= 0) & (True if scope is None else scope >= IN_SCOPE)

    @functools.cached_property
    def total(self) -> int:
        """The documents that have a label."""
        return int(np.count_nonzero(self.assigned >= 0))

    @functools.cached_property
    def topics(self) -> list[Finding]:
        """Every topic, the largest first."""
        view, count = self.view, len(self.view.topics)
        order = np.argsort(self.assigned, kind="stable")
        labelled = np.split(order, np.searchsorted(self.assigned[order], np.arange(count)))[1:]
        members = [rows[self.counted[rows]] for rows in labelled]
        pools = [own if len(own) else rows for own, rows in zip(members, labelled, strict=True)]
        quota = _quota(view)
        chosen = [_candidates(view, rows, quota) for rows in pools]
        sample = _Sample(view, np.unique(np.concatenate(list(itertools.chain(*chosen)))))
        evidence = [sample.evidence(i, len(members[i]), chosen[i][0]) for i in range(count)]
        signs, found = find_doubts(view, evidence), []
        for index, (topic, (spread, surest, least)) in enumerate(
            zip(view.topics, chosen, strict=True)
        ):
            size = len(members[index])
            best = sample.best(index, np.union1d(spread, surest))
            doubtful = sample.doubtful(index, np.setdiff1d(least, [b.row for b in best]))
            doubts = [*topic.doubts, *signs[index]]
            sizes = size, len(labelled[index]), size / max(self.total, 1)
            found.append(Finding(index, topic, *sizes, doubts, best, doubtful))
        return sorted(found, key=lambda finding: -finding.size)


def _quota(view: View) -> int:
    """Return how many documents of each topic can be looked at, at a cost that has a bound."""
    if view.corpus is not None:
        length, tokens = len(view.corpus.tokens) / max(len(view.labels), 1), _SAMPLE_TOKENS
    else:  # they have yet to be tokenised
        rows = range(0, len(view.labels), len(view.labels) // 100 + 1)
        length, tokens = sum(len(view.text(r)) for r in rows) / (6 * len(rows) + 1), 100_000
    count = len(view.topics)
    affordable = tokens / max(length, 1) / count
    wanted = max(affordable, min(ENOUGH_SAMPLED, 10 * affordable))  # long documents get more
    return max(int(min(wanted, _SAMPLE_DOCUMENTS / count, _SAMPLE_WEIGHTS / count**2)), 2)


def _candidates(view: View, rows: np.ndarray, quota: int) -> tuple[np.ndarray, ...]:
    """Return an even spread of a topic's documents, the surest, and the least sure."""
    extremes = min(max(quota // 4, 3), 50)
    spread = rows[np.unique(np.linspace(0, len(rows) - 1, min(quota, len(rows))).astype(int))]
    if len(rows) <= extremes:
        return spread, rows, rows
    ranked = rows[np.argpartition(_sureness(view, rows), [extremes, len(rows) - extremes])]
    return spread, ranked[-extremes:], ranked[:extremes]


def _sureness(view: View, rows: np.ndarray) -> np.ndarray:
    return view.confidence[rows] * (1 if view.in_scope is None else view.in_scope[rows])


class _Sample:
    """Some documents, with their terms and their weight for every topic."""

    def __init__(self, view: View, rows: np.ndarray) -> None:
        self.view, self.rows = view, rows
        self.corpus: Corpus = view.take(rows)
        self.weights = (
            view.weigh(rows, self.corpus) if len(rows) else np.zeros((0, len(view.topics)))
        )
        index = view.vocabulary.index
        lists = [[index[t] for t in own_terms(topic) if t in index] for topic in view.topics]
        ids, owners = _flattened(lists)
        entries = (np.ones(len(self.corpus.tokens), np.float32), self.corpus.tokens)
        counts = scipy.sparse.csr_array((*entries, self.corpus.offsets), (len(rows), len(index)))
        present = (counts @ view.vocabulary.contains[:, ids]).astype(bool).astype(np.float32)
        # How many of each topic's terms a document holds. Its name and seeds count for three.
        named = [index[t] for topic in view.topics for t in topic.mentions if t in index]
        worth = np.where(np.isin(ids, named), 3, 1).astype(np.float32)
        places = (np.arange(len(ids)), owners)
        by_topic = scipy.sparse.csr_array((worth, places), (len(ids), len(lists)))
        self.held = (present @ by_topic).toarray()

    def at(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.rows, rows)

    def rivals(self, topic: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each document's runner-up and its weight."""
        others = self.weights[self.at(rows)]
        others[:, topic] = 0
        return others.argmax(axis=1), others.max(axis=1)

    def evidence(self, topic: int, size: int, rows: np.ndarray) -> Evidence:
        rivals, weights = self.rivals(topic, rows)
        leads = 1 - weights / np.maximum(self.view.confidence[rows], 1e-9)
        return Evidence(size, rivals, leads, self.held[self.at(rows), topic] > 0)

    def best(self, topic: int, rows: np.ndarray) -> list[Example]:
        """The documents that are sure of the topic and rich in its terms."""
        at = self.at(rows)
        richness = (self.held[at, topic] + 0.1) / np.sqrt(self.corpus.lengths[at] + 100)
        order = np.argsort(-(_sureness(self.view, rows) ** 2) * richness, kind="stable")
        return list(itertools.islice(self._examples(topic, rows[order]), 3))

    def doubtful(self, topic: int, rows: np.ndarray) -> list[Example]:
        rows = rows[np.argsort(_sureness(self.view, rows), kind="stable")]
        return list(itertools.islice(self._examples(topic, rows), 2))

    def _examples(self, topic: int, rows: np.ndarray) -> Iterator[Example]:
        """Pass over a document that has nearly the terms of an earlier one."""
        seen: list[set[int]] = []
        for place, at in enumerate(self.at(rows)[:30].tolist()):
            ids = np.unique(self.corpus.tokens[slice(*self.corpus.offsets[at : at + 2])][:3000])
            own = set(ids.tolist())
            if any(len(own & other) >= 0.8 * len(own | other) for other in seen):
                continue
            seen.append(own)
            (rival,), (weight,) = self.rivals(topic, rows[place : place + 1])
            ids = ids[~self.view.vocabulary.is_stop[ids]]
            leanings = self.view.leanings(ids)
            yield Example(
                row=int(rows[place]),
                confidence=float(self.view.confidence[rows[place]]),
                terms=self._telling(ids, leanings, topic, rival),
                rival=int(rival) if weight >= 0.05 else -1,
                rival_weight=float(weight),
                rival_terms=self._telling(ids, leanings, rival, topic),
            )

    def _telling(self, ids: np.ndarray, leanings: np.ndarray, topic: int, other: int) -> list[str]:
        pull = leanings[:, topic]
        pull = pull * (pull >= np.maximum(leanings[:, other], leanings.max(axis=1) / 2))
        best = np.argsort(-pull, kind="stable")[:_TELLING_TERMS]
        return [self.view.vocabulary.terms[index] for index in ids[best[pull[best] > 0]]]


def own_terms(topic: TopicView) -> list[str]:
    """Return a topic's name, seeds and first terms."""
    return list(dict.fromkeys([*topic.mentions, *topic.terms[:30]]))


def _flattened(lists: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    owners = np.repeat(np.arange(len(lists)), [len(own) for own in lists])
    return np.array(list(itertools.chain(*lists)), np.int64), owners
