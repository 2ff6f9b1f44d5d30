"""A result in terms that fit either model."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from topic_core.errors import InputError
from topic_core.report.charts import Lines
from topic_core.text.corpus import Corpus, encode
from topic_core.text.vocabulary import Vocabulary


class Doubt(NamedTuple):
    """A reason to distrust a topic, and what to do about it."""

    label: str
    reason: str
    remedy: str


class TopicView(NamedTuple):
    name: str
    terms: Sequence[str]  # best first
    strengths: Sequence[float]  # of `terms`, from 0 to 1
    further_terms: Sequence[str]
    mentions: Mapping[str, int]  # uses of its name and seeds, where the model counts them
    numbered: bool = False  # the name says nothing
    bands: Sequence[tuple[float, float, list[str]]] = ()  # a range of κ, and terms in it
    doubts: Sequence[Doubt] = ()

    @property
    def title(self) -> str:
        return f"{self.name}: {', '.join(self.terms[:3])}" if self.numbered else self.name


@dataclasses.dataclass(frozen=True, eq=False)
class View:
    """Topics, and documents that were labelled with them."""

    model: str
    topics: Sequence[TopicView]
    strength: str  # what a term's strength measures
    remedies: Mapping[str, str]  # by the label of a doubt that `findings` may raise
    curves: Sequence[Lines]
    notes: Sequence[str]  # on the course of training

    vocabulary: Vocabulary
    vectors: Callable[[np.ndarray], Float[np.ndarray, "id dim"]]  # of term ids, for the map
    leanings: Callable[[np.ndarray], Float[np.ndarray, "id topic"]]  # their pull to each topic

    labels: Sequence[str]  # a topic's name for each document, or ""
    confidence: Float[np.ndarray, "document"]
    in_scope: Float[np.ndarray, "document"] | None  # where a model labels documents of no topic
    weigh: Callable[
        [np.ndarray, Corpus], Float[np.ndarray, "row topic"]
    ]  # of rows, and `take(rows)`
    corpus: Corpus | None  # `None` for documents that the model was not fitted on
    texts: Sequence[str | None] | None
    notice: str = ""  # what a reader must know before anything else

    def __post_init__(self) -> None:
        check_column("texts", self.texts, len(self.labels))

    def take(self, rows: np.ndarray) -> Corpus:
        if self.corpus is not None:
            return self.corpus.take(rows)
        return encode(map(self.text, rows.tolist()), self.vocabulary)

    def text(self, row: int) -> str:
        """Return a document as it was written, or else its words as the tokeniser saw them."""
        if self.texts is not None:
            text = cell(self.texts, row)
            return text if isinstance(text, str) else ""
        assert self.corpus is not None
        return self.corpus.words.text(row, 5000)

    def ids(self, terms: Sequence[str]) -> np.ndarray:
        return np.array([self.vocabulary.index[term] for term in terms], np.int64)


def cell(column: Any, row: int) -> Any:
    """Index by position, which a pandas column does not do by itself."""
    return getattr(column, "iloc", column)[row]


def check_column(name: str, values: Sequence[object] | None, documents: int) -> None:
    """Raise `InputError` unless there is a value for each document."""
    if values is None:
        return
    if isinstance(values, str) or hasattr(values, "columns") or not hasattr(values, "__len__"):
        raise InputError(f"{name} must be a list or one column, not a {type(values).__name__}.")
    if len(values) != documents:
        raise InputError(
            f"There are {len(values):,} {name} for {documents:,} documents. "
            "Give one for each document that the model was fitted on, in the same order."
        )
