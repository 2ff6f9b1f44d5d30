"""The labels of documents, as either model gives them."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Float, Int

from topic_core.errors import InputError, optional_package
from topic_core.labelling.verdicts import Verdicts

MOST_WEIGHTS = 20_000_000  # documents x topics, past which SeaNMF keeps only the labels


class Review(NamedTuple):
    """Verdicts on some of the documents, and how the model does on them."""

    verdicts: Verdicts
    unseen: Float[np.ndarray, "checked category"]  # as learned without the row; NaN if outdated
    scores: dict[str, float]  # F1 on those rows `before` learning and, cross-validated, `after`

    @property
    def summary(self) -> str:
        after = self.scores.get("after")
        tested = "" if after is None else f", and {after:.2f} after, by cross-validation"
        count = len(self.unseen)
        learned = f"Learned from {count:,} checked row{'s' * (count != 1)}."
        return f"{learned} F1 on them was {self.scores['before']:.2f} before{tested}."


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Labelling(Sequence[str]):
    """Each document's categories, in input order. It reads as the list of its `labels`."""

    names: Sequence[str]
    topic: Int[np.ndarray, "document"]  # the place in `names` of the nearest, or -1
    confidence: Float[np.ndarray, "document"]  # that it is the best of the names
    in_scope: Float[np.ndarray, "document"]  # that any of them applies
    applies: scipy.sparse.csr_array  # documents x names: the chances of those that apply
    has_words: Bool[np.ndarray, "document"]
    weights: Float[np.ndarray, "document topic"] | None = None  # `probabilities`, if they are kept
    terms: list[list[str]] | None = None  # those that did most for the nearest; CatE only
    index: Any = None  # of the pandas column that the texts came in
    review: Review | None = None

    @classmethod
    def joined(cls, parts: Sequence["Labelling"], index: Any = None) -> "Labelling":
        """Put one part or more end to end."""

        def whole(field: str) -> Any:
            columns = [getattr(part, field) for part in parts]
            if any(column is None for column in columns):
                return None
            return list(itertools.chain(*columns)) if field == "terms" else np.concatenate(columns)

        fields = ("topic", "confidence", "in_scope", "has_words", "weights", "terms")
        applies = scipy.sparse.vstack([part.applies for part in parts], "csr")
        return cls(parts[0].names, **{f: whole(f) for f in fields}, applies=applies, index=index)

    @property
    def is_labelled(self) -> Bool[np.ndarray, "document"]:
        return np.diff(self.applies.indptr) > 0

    @functools.cached_property
    def nearest(self) -> list[str]:
        """The best category, whether or not it applies, or "" if the text gives no evidence."""
        return self._named(self.topic)

    @functools.cached_property
    def labels(self) -> list[str]:
        """The best category that applies, or "" if none does."""
        return self._named(np.where(self.is_labelled, self.topic, -1))

    @functools.cached_property
    def categories(self) -> list[list[str]]:
        """Every category that applies, best first."""
        lists = [[name] if name else [] for name in self.labels]
        for row, names in self._several():
            lists[row] = names
        return lists

    @property
    def probabilities(self) -> Float[np.ndarray, "document topic"]:
        """Each category's chance of applying. A row need not sum to one."""
        if self.weights is None:
            raise InputError("These labels were kept without their weights. Use transform(texts).")
        return self.weights

    @functools.cached_property
    def sizes(self) -> Int[np.ndarray, "topic"]:
        """The tally of `categories`."""
        return np.bincount(self.applies.indices, minlength=len(self.names))

    def joined_categories(self, row: int) -> str:
        return "|".join(self._ranked(row))

    def columns(self) -> dict[str, Any]:
        """Return the columns of `documents.csv`."""
        joined = list(self.labels)
        for row, names in self._several():
            joined[row] = "|".join(names)
        columns = {"label": self.labels, "confidence": self.confidence, "in_scope": self.in_scope}
        if self.terms is not None:
            columns["terms"] = list(map("; ".join, self.terms))
        return columns | {"categories": joined, "nearest": self.nearest}

    def table(self) -> dict[str, Any]:
        """Return the columns for a `pandas.DataFrame`, which carry the texts' index if any."""
        return self.columns() if self.index is None else dict(self.to_frame().items())

    def to_frame(self) -> Any:
        """Return a `pandas.DataFrame` with a row for each document, under the texts' index."""
        return optional_package("pandas").DataFrame(self.columns(), index=self.index)

    def _named(self, topics: Int[np.ndarray, "document"]) -> list[str]:
        return np.array([*self.names, ""], object)[topics].tolist()

    def _several(self) -> Iterator[tuple[int, list[str]]]:
        """Yield each row that has more than one category, with their names."""
        rows = np.flatnonzero(np.diff(self.applies.indptr) > 1).tolist()
        return zip(rows, map(self._ranked, rows), strict=True)

    def _ranked(self, row: int) -> list[str]:
        entries = slice(*self.applies.indptr[row : row + 2])
        topics, chances = self.applies.indices[entries], self.applies.data[entries]
        return [self.names[t] for t in topics[np.lexsort((-chances, topics != self.topic[row]))]]

    def __len__(self) -> int:
        return len(self.topic)

    def __getitem__(self, rows: Any) -> Any:
        return self.labels[rows]

    def __eq__(self, other: object) -> bool:
        return self.labels == list(other) if isinstance(other, list | Labelling) else NotImplemented

    def __repr__(self) -> str:
        sizes = [*zip(self.names, self.sizes, strict=True), ("(none)", (~self.is_labelled).sum())]
        return "\n".join(f"{name}: {size:,} documents" for name, size in sizes)
