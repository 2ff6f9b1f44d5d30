"""Look into a bounded sample of the labelled documents, for those that show a topic best."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from jaxtyping import Float

from topic_core.arrays.rows import offsets_of
from topic_core.findings.view import TopicView, View
from topic_core.findings.warnings import ENOUGH_SAMPLED, Evidence
from topic_core.text.corpus import Corpus
from topic_core.text.words.document_languages import other_languages

_SAMPLE_TOKENS = 300_000
_SAMPLE_DOCUMENTS = 20_000
_SAMPLE_WEIGHTS = 10_000_000
_NAME_WORTH = 3  # other terms of a topic
_TELLING_TERMS = 3
_NEAR_COPY = 0.8  # the share of their terms that two documents have in common
_COMPARED_TOKENS = 3000
_COMPARED_WORDS = 60
_TRIED = 10  # documents for each one wanted, as some are near copies


class Quotation(NamedTuple):
    """A document, with what speaks for its topic and for the runner-up."""

    row: int
    confidence: float
    terms: list[str]  # those in it that lean most to its topic
    rival: int  # the runner-up, or -1
    rival_weight: float
    rival_terms: list[str]


class Candidates(NamedTuple):
    """Rows of one topic's documents."""

    spread: np.ndarray  # evenly over all of them
    surest: np.ndarray
    least_sure: np.ndarray


def usual_length(view: View) -> float:
    """Return about how many tokens a document has."""
    size = len(view.documents)
    if view.corpus is not None:
        return max(len(view.corpus.tokens) / max(size, 1), 1)
    rows = range(0, size, size // 100 + 1)
    return max(sum(len(view.text(row)) for row in rows) / (6 * len(rows) + 1), 1)


def sample_quota(view: View) -> int:
    """Return how many documents of each topic can be looked at, at a cost that has a bound."""
    count = len(view.topics)
    tokens = _SAMPLE_TOKENS // (3 if view.corpus is None else 1)  # texts must be tokenised first
    affordable = tokens / usual_length(view) / count
    wanted = max(affordable, min(ENOUGH_SAMPLED, 10 * affordable))  # long documents get more
    return max(int(min(wanted, _SAMPLE_DOCUMENTS / count, _SAMPLE_WEIGHTS / count**2)), 2)


def choose_candidates(view: View, rows: np.ndarray, quota: int, wanted: int) -> Candidates:
    """Choose about `quota` of a topic's rows, among which to find the `wanted` best."""
    extremes = max(min(quota // 4, 50), wanted)
    spread = rows[np.unique(np.linspace(0, len(rows) - 1, min(quota, len(rows))).astype(int))]
    if len(rows) <= extremes:
        return Candidates(spread, rows, rows)
    ranked = rows[np.argpartition(_sureness(view, rows), [extremes, len(rows) - extremes])]
    return Candidates(spread, ranked[-extremes:], ranked[:extremes])


def _sureness(view: View, rows: np.ndarray) -> np.ndarray:
    return view.documents.confidence[rows] * view.documents.in_scope[rows]


def without_near_copies(corpus: Corpus, ranked: np.ndarray, count: int) -> list[int]:
    """Return the first `count` of these rows, less any with nearly the terms of an earlier one."""
    chosen: dict[int, set[int]] = {}
    for row in ranked[: _TRIED * count].tolist():
        terms = set(
            corpus.tokens[slice(*corpus.offsets[row : row + 2])][:_COMPARED_TOKENS].tolist()
        )
        if all(len(terms & other) < _NEAR_COPY * len(terms | other) for other in chosen.values()):
            chosen[row] = terms
        if len(chosen) == count:
            break
    return list(chosen)


class Sample:
    """Some documents, with their terms and their weight for every topic."""

    def __init__(self, view: View, groups: Iterable[Sequence[int] | np.ndarray]) -> None:
        self.view, self.rows = view, np.unique(np.concatenate([[], *groups])).astype(np.int64)
        self.corpus = view.take(self.rows)
        self.weights = view.weigh(self.rows, self.corpus)

    @functools.cached_property
    def held(self) -> Float[np.ndarray, "document topic"]:
        """How many of each topic's terms a document holds. Its name and seeds count for more."""
        topics, index = self.view.topics, self.view.vocabulary.index
        lists = [[index[term] for term in marking_terms(t) if term in index] for t in topics]
        ids = np.concatenate([[], *lists]).astype(np.int64)
        named = [index[term] for topic in topics for term in topic.mentions if term in index]
        present = (self.corpus.entries() @ self.view.vocabulary.contains[:, ids]).astype(bool)
        worth = np.where(np.isin(ids, named), _NAME_WORTH, 1).astype(np.float32)
        entries = (worth, np.arange(len(ids)), offsets_of(np.array(list(map(len, lists)))))
        return (present @ scipy.sparse.csc_array(entries, (len(ids), len(lists)))).toarray()

    def evidence(self, topic: int, size: int, rows: np.ndarray) -> Evidence:
        rivals, weights = self._rivals(topic, rows)
        places = self._places(rows)
        leads = 1 - weights / np.maximum(self.weights[places, topic], 1e-9)
        copies = Counter(self.corpus.words.text(place, _COMPARED_WORDS) for place in places)
        repeated = copies.most_common(1)[0] if copies else ("", 0)
        return Evidence(
            size, rivals, leads, self.held[places, topic] > 0, repeated, self.languages[places]
        )

    @functools.cached_property
    def languages(self) -> np.ndarray:
        """The code of each document that is clearly not in the corpus's main language, or ""."""
        return other_languages(self.corpus.words, self.view.vocabulary.languages[:1])

    def best(self, topic: int, candidates: Candidates, count: int) -> dict[int, float]:
        """Return the rows that are sure of the topic and rich in its terms, with their scores."""
        places = self._places(np.union1d(candidates.spread, candidates.surest))
        richness = (self.held[places, topic] + 0.1) / np.sqrt(self.corpus.lengths[places] + 100)
        scores = np.zeros(len(self.rows))
        scores[places] = _sureness(self.view, self.rows[places]) ** 2 * richness
        ranked = places[np.argsort(-scores[places], stable=True)]
        chosen = without_near_copies(self.corpus, ranked, count)
        return dict(zip(self.rows[chosen].tolist(), scores[chosen].tolist(), strict=True))

    def doubtful(self, rows: np.ndarray, count: int) -> list[int]:
        ranked = self._places(rows[np.argsort(_sureness(self.view, rows), stable=True)])
        return self.rows[without_near_copies(self.corpus, ranked, count)].tolist()

    def quotation(self, topic: int, row: int) -> Quotation:
        (place,), offsets = self._places([row]), self.corpus.offsets
        (rival,), (weight,) = self._rivals(topic, [row])
        ids = np.unique(self.corpus.tokens[offsets[place] : offsets[place + 1]][:_COMPARED_TOKENS])
        ids = ids[~self.view.vocabulary.is_stop[ids]]
        leanings = self.view.leanings(ids)
        return Quotation(
            row=row,
            confidence=float(self.view.documents.confidence[row]),
            terms=self._telling(ids, leanings, topic, rival),
            rival=int(rival) if weight >= 0.05 else -1,
            rival_weight=float(weight),
            rival_terms=self._telling(ids, leanings, rival, topic),
        )

    def _places(self, rows: Any) -> np.ndarray:
        return np.searchsorted(self.rows, rows)

    def _rivals(self, topic: int, rows: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return each document's runner-up and its weight."""
        others = self.weights[self._places(rows)]
        others[:, topic] = 0
        return others.argmax(axis=1), others.max(axis=1)

    def _telling(self, ids: np.ndarray, leanings: np.ndarray, topic: int, other: int) -> list[str]:
        pull = leanings[:, topic]
        pull = pull * (pull >= np.maximum(leanings[:, other], leanings.max(axis=1) / 2))
        best = np.argsort(-pull, kind="stable")[:_TELLING_TERMS]
        return [self.view.vocabulary.terms[index] for index in ids[best[pull[best] > 0]]]


def marking_terms(topic: TopicView) -> list[str]:
    """Return a topic's name, seeds and first terms."""
    return list(dict.fromkeys([*topic.mentions, *topic.terms[:30]]))
