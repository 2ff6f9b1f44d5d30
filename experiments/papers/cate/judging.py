"""Scores of lists of terms: coherence, and accuracy by people's verdicts or by known labels."""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np
from jaxtyping import Int

from experiments.papers.cate.judgements import Judgements
from experiments.papers.cate.postings import Phrase, find, phrases
from topic_core.metrics import topic_npmi

Topics = Sequence[Sequence[str]]  # each category's terms, best first

LEAST_DOCUMENTS = 5


@dataclasses.dataclass(frozen=True)
class Verdict:
    scores: dict[str, float | None]  # by column
    wrong: list[list[bool]]  # for each listed term; false also where nothing can tell

    @property
    def merit(self) -> tuple[float, ...]:
        """What makes one setting of a method better than another."""
        figures = (self.scores.get(name) for name in ("MACC", "Label precision", "Coherence"))
        return tuple(-1.0 if score is None else score for score in figures)


class Judge:
    """Reads the texts once, for all the lists that it is to judge. A list has `size` places."""

    def __init__(
        self,
        texts: Iterable[str],
        names: Sequence[str],
        lists: Iterable[Topics],
        size: int,
        truth: Int[np.ndarray, "document"] | None = None,
        judgements: Judgements | None = None,
    ) -> None:
        self._names, self._size, self._truth, self._judgements = names, size, truth, judgements
        wanted = sorted(set(phrases([t for topics in lists for terms in topics for t in terms])))
        self._columns = {phrase: column for column, phrase in enumerate(wanted)}
        self._presence = find(texts, wanted)

    def __call__(self, topics: Topics) -> Verdict:
        spelled = [phrases(terms[: self._size]) for terms in topics]
        listed = [list(dict.fromkeys(terms)) for terms in spelled]
        distinct = [[self._columns[term] for term in _distinct(terms)] for terms in listed]
        scores: dict[str, float | None] = {
            "Coherence": float(topic_npmi(self._presence, distinct).mean())
        }
        wrong: list[set[Phrase]] = [set() for _ in listed]
        if self._truth is not None:
            right = [self._belonging(terms, place) for place, terms in enumerate(listed)]
            wrong = [set(terms) - set(judged) for terms, judged in zip(listed, right, strict=True)]
            scores["Label precision"] = float(np.mean(list(map(len, right)))) / self._size
            scores["Coverage"] = float(
                np.mean([self._reach(*judged) for judged in enumerate(right)])
            )
        if self._judgements is not None:
            votes = [_votes(terms, place, self._judgements) for place, terms in enumerate(listed)]
            wrong = [{term for term, share in judged.items() if share < 0.5} for judged in votes]
            scores |= _mean_accuracy(listed, votes, self._size)
        marks = [[t in judged for t in terms] for terms, judged in zip(spelled, wrong, strict=True)]
        return Verdict(scores, marks)

    def _labels(self, terms: Sequence[Phrase]) -> Int[np.ndarray, "category"]:
        """Count the labelled documents of each category that hold any of the terms."""
        assert self._truth is not None
        documents = np.unique(self._presence[:, [self._columns[term] for term in terms]].indices)
        return np.bincount(self._truth[documents] + 1, minlength=len(self._names) + 1)[1:]

    def _belonging(self, terms: Sequence[Phrase], category: int) -> list[Phrase]:
        """Keep the terms that would mostly be in the category, were all categories of one size."""
        assert self._truth is not None
        sizes = np.bincount(self._truth[self._truth >= 0], minlength=len(self._names))
        least_share = 0.7 if len(sizes) == 2 else 0.5
        name = set(phrases([self._names[category]])[0])
        counted = ((term, self._labels([term])) for term in terms if not name.issuperset(term))
        return [
            term
            for term, counts in counted
            if counts.sum() >= LEAST_DOCUMENTS
            and (counts / sizes)[category] > least_share * np.sum(counts / sizes)
        ]

    def _reach(self, category: int, terms: Sequence[Phrase]) -> float:
        return self._labels(terms)[category] / np.sum(self._truth == category)


def _distinct(terms: Sequence[Phrase]) -> list[Phrase]:
    """Drop a plural of an earlier term, or a phrase around or inside one: these always cohere."""
    kept: list[Phrase] = []
    earlier: list[set[str]] = []
    for term in terms:
        words = {word.removesuffix("s") for word in term}
        if all(words - other and other - words for other in earlier):
            kept.append(term)
        earlier.append(words)
    return kept


def _votes(terms: Sequence[Phrase], category: int, judgements: Judgements) -> dict[Phrase, float]:
    """Return, for each judged term, the share of its judges who put it in the category."""
    return {t: judgements[t].count(category) / len(judgements[t]) for t in terms if t in judgements}


def _mean_accuracy(
    listed: Sequence[Sequence[Phrase]], votes: Sequence[dict[Phrase, float]], size: int
) -> dict[str, float | None]:
    """An unjudged term is left out. A place that a short list leaves empty is wrong."""
    unjudged = [len(terms) - len(judged) for terms, judged in zip(listed, votes, strict=True)]
    shares = [
        sum(judged.values()) / (size - unknown)
        for judged, unknown in zip(votes, unjudged, strict=True)
        if unknown < size
    ]
    return {
        "MACC": float(np.mean(shares)) if any(votes) else None,
        "Unjudged": sum(unjudged) / (size * len(listed)),
    }
