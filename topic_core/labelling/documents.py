"""The labels of documents, as either model gives them."""

import dataclasses
import functools
import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from topic_core.errors import InputError, optional_package

IN_SCOPE = 0.5  # from which a document counts as being about its topic
MOST_WEIGHTS = 20_000_000  # documents x topics, past which SeaNMF keeps only the leading ones


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Labelling(Sequence[str]):
    """The best label of each document, in input order. It reads as the list of its `labels`."""

    names: Sequence[str]
    topic: Int[np.ndarray, "document"]  # the label's place in `names`, or -1 without evidence
    confidence: Float[np.ndarray, "document"]  # that the label is the best of the names
    in_scope: Float[np.ndarray, "document"]  # that the document belongs to any of them
    weights: Float[np.ndarray, "document topic"] | None = None  # `probabilities`, if they are kept
    terms: list[list[str]] | None = None  # those that did most for the label; CatE only
    index: Any = None  # of the pandas column that the texts came in

    @classmethod
    def joined(cls, parts: Sequence["Labelling"], index: Any = None) -> "Labelling":
        """Put one part or more end to end."""

        def whole(field: str) -> Any:
            columns = [getattr(part, field) for part in parts]
            if any(column is None for column in columns):
                return None
            return list(itertools.chain(*columns)) if field == "terms" else np.concatenate(columns)

        fields = ("topic", "confidence", "in_scope", "weights", "terms")
        return cls(parts[0].names, **{field: whole(field) for field in fields}, index=index)

    @functools.cached_property
    def labels(self) -> list[str]:
        """Each document's topic by name, or "" if nothing is known of the document."""
        return np.array([*self.names, ""], object)[self.topic].tolist()

    @property
    def probabilities(self) -> Float[np.ndarray, "document topic"]:
        if self.weights is None:
            raise InputError("These labels were kept without their weights. Use transform(texts).")
        return self.weights

    @functools.cached_property
    def sizes(self) -> Counter[str]:
        return Counter(self.labels)

    @functools.cached_property
    def likely(self) -> Counter[str]:
        """How many of each label's documents are likely to be about it."""
        return Counter(itertools.compress(self.labels, self.in_scope >= IN_SCOPE))

    def columns(self) -> dict[str, Any]:
        """Return the columns of `documents.csv`."""
        deciding = {} if self.terms is None else {"terms": list(map("; ".join, self.terms))}
        return {
            "label": self.labels,
            "confidence": self.confidence,
            "in_scope": self.in_scope,
        } | deciding

    def table(self) -> dict[str, Any]:
        """Return the columns for a `pandas.DataFrame`, which carry the texts' index if any."""
        return self.columns() if self.index is None else dict(self.to_frame().items())

    def to_frame(self) -> Any:
        """Return a `pandas.DataFrame` with a row for each document, under the texts' index."""
        return optional_package("pandas").DataFrame(self.columns(), index=self.index)

    def __len__(self) -> int:
        return len(self.topic)

    def __getitem__(self, rows: Any) -> Any:
        return self.labels[rows]

    def __eq__(self, other: object) -> bool:
        return self.labels == list(other) if isinstance(other, list | Labelling) else NotImplemented

    def __repr__(self) -> str:
        return "\n".join(
            describe_size(name or "(empty)", size, self.likely[name] if name else size)
            for name, size in self.sizes.most_common()
        )


def describe_size(name: str, size: int, likely: int) -> str:
    about = f", {likely:,} of them likely to be about it" if likely < size else ""
    return f"{name} ({size:,} documents){about}"
