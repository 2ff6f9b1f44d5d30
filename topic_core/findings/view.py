"""A result in terms that fit either model."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float

from topic_core.columns import cell_at, check_column
from topic_core.labelling.documents import Labelling
from topic_core.labelling.reading import Vectors, no_vectors
from topic_core.text.corpus import Corpus
from topic_core.text.new_documents import encode
from topic_core.text.vocabulary import Vocabulary


class TopicWarning(str):
    """A reason to distrust a topic, and what to do about it. It is also the text of all three."""

    kind: str
    reason: str
    remedy: str

    def __new__(cls, kind: str, reason: str, remedy: str) -> Self:
        warning = super().__new__(cls, f"{kind}: {reason} {remedy}")
        warning.kind, warning.reason, warning.remedy = kind, reason, remedy
        return warning

    def __getnewargs__(self) -> tuple[str, str, str]:  # type: ignore[override]
        return self.fields

    @property
    def fields(self) -> tuple[str, str, str]:
        return self.kind, self.reason, self.remedy


class Assessment(NamedTuple):
    """What a topic's documents show. A model that is saved without its text keeps this."""

    warnings: list[TopicWarning]
    best_rows: list[int]
    doubtful_rows: list[int]


class Curve(NamedTuple):
    """Some measures over the course of training."""

    title: str
    x_title: str
    y_title: str
    x: Sequence[float] | Sequence[str]
    series: Mapping[str, Sequence[float | None]]


class TopicView(NamedTuple):
    name: str
    terms: Sequence[str]  # best first
    strengths: Sequence[float]  # of `terms`, from 0 to 1
    further_terms: Sequence[str]
    mentions: Mapping[str, int]  # uses of its name and seeds, where the model counts them
    numbered: bool = False  # the name says nothing
    bands: Sequence[tuple[float, float, list[str]]] = ()  # a range of κ, and terms in it
    warnings: Sequence[TopicWarning] = ()  # those that only the model can see

    @property
    def title(self) -> str:
        return f"{self.name}: {', '.join(self.terms[:3])}" if self.numbered else self.name


@dataclasses.dataclass(frozen=True, eq=False)
class View:
    """Topics, and documents that were labelled with them."""

    model: str
    topics: Sequence[TopicView]
    strength: str  # what a term's strength measures
    remedies: Mapping[str, str]  # by the kind of a warning that the documents may give cause for
    curves: Sequence[Curve]
    notes: Sequence[str]  # on the course of training

    vocabulary: Vocabulary
    vectors: Callable[[np.ndarray], Float[np.ndarray, "id dim"]]  # of term ids, for the map
    leanings: Callable[[np.ndarray], Float[np.ndarray, "id topic"]]  # their pull to each topic

    documents: Labelling  # its names are those of `topics`
    scoped: bool  # whether the weights are chances, and not shares of a document
    # Given some rows and `take(rows)`, their weight for each topic.
    weigh: Callable[[np.ndarray, Corpus], Float[np.ndarray, "row topic"]]
    meanings: Vectors = no_vectors  # the encoder's, of those documents, if they are at hand
    corpus: Corpus | None = None  # of those documents, if it is at hand
    texts: Sequence[str | None] | None = None
    notice: str = ""  # what a reader must know before anything else
    assessments: Sequence[Assessment] | None = None  # by topic, if they are known already

    def __post_init__(self) -> None:
        check_column("texts", self.texts, len(self.documents))

    @property
    def has_text(self) -> bool:
        return self.corpus is not None or self.texts is not None

    def take(self, rows: np.ndarray) -> Corpus:
        if self.corpus is not None:
            return self.corpus.take(rows)
        return encode(map(self.text, rows.tolist()), self.vocabulary)

    def text(self, row: int) -> str:
        """Return a document as it was written, or else its words as the tokeniser saw them."""
        if self.texts is not None:
            text = cell_at(self.texts, row)
            return text if isinstance(text, str) else ""
        return "" if self.corpus is None else self.corpus.words.text(row, 5000)

    def ids(self, terms: Sequence[str]) -> np.ndarray:
        return np.array([self.vocabulary.index[term] for term in terms], np.int64)
