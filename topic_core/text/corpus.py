"""Documents as term ids."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
from jaxtyping import Bool, Int

from topic_core.arrays.on_disk import gather, read
from topic_core.arrays.ragged import Ragged
from topic_core.arrays.rows import offsets_of, slices_of
from topic_core.arrays.threads import in_parallel
from topic_core.errors import InputError
from topic_core.fingerprint import fingerprint
from topic_core.text.repeats.boilerplate import Repetition, find_repetition
from topic_core.text.repeats.copies import find_copies
from topic_core.text.vocabulary import Vocabulary
from topic_core.text.words.languages import describe_languages
from topic_core.text.words.lexicon import Words

_HASHED_TOKENS = 2**20


@dataclasses.dataclass(frozen=True, eq=False)
class Corpus(Ragged):
    """Document d is `tokens[offsets[d]:offsets[d + 1]]`. Empty documents keep their place.

    Stop words are among the tokens, flagged by `vocabulary.is_stop`; boilerplate and terms under
    the cut are not. A large corpus's tokens are a read-only memory map: use `parts` or `take`.
    """

    num_terms: int = dataclasses.field(init=False)
    vocabulary: Vocabulary
    words: Words
    _: dataclasses.KW_ONLY
    # The documents as they were given, where they can be read again. An encoder reads these.
    texts: Any = None
    index: Any = None  # of the pandas column that they came in
    known_repetition: Repetition | None = None  # which spares looking for it again

    def __post_init__(self) -> None:
        object.__setattr__(self, "num_terms", len(self.vocabulary))

    @classmethod
    def without_text(
        cls, tokens: np.ndarray, offsets: np.ndarray, vocabulary: Vocabulary
    ) -> "Corpus":
        """Return a corpus whose words are its terms."""
        return cls(tokens, offsets, vocabulary, Words.unordered(vocabulary.terms, tokens, offsets))

    def of_input(self, texts: Any) -> "Corpus":
        """Return the corpus with its source `texts` and their pandas index attached, if usable."""
        # A pandas column would look rows up by its index, and a list may be changed later.
        by_position = texts.copy() if isinstance(texts, list) else getattr(texts, "array", texts)
        readable = by_position if hasattr(by_position, "__getitem__") else None
        return dataclasses.replace(self, texts=readable, index=pandas_index(texts))

    def __repr__(self) -> str:
        sizes = f"{len(self):,} documents, {self.num_words:,} words, {len(self.vocabulary):,} terms"
        return f"Corpus({sizes})"

    @property
    def num_words(self) -> int:
        """Words in the text, before phrases are joined and rare terms dropped."""
        return len(self.words.ids)

    @functools.cached_property
    def repetition(self) -> Repetition:
        if self.known_repetition:
            return self.known_repetition
        copies = find_copies(self.words, self.vocabulary.settings)
        return find_repetition(self.words, copies, self.vocabulary.boilerplate)

    @property
    def repeats(self) -> Bool[np.ndarray, "document"]:
        """Whether each document is a copy, which the vocabulary's counts leave out."""
        return self.repetition.copies

    @property
    def notes(self) -> list[str]:
        """Sentences that tell a user what was assumed about the text, and left out of it."""
        languages, boilerplate = self.vocabulary.languages, self.vocabulary.boilerplate
        return describe_languages(languages) + self.repetition.notes(boilerplate)

    @functools.cached_property
    def fingerprint(self) -> str:
        """A short name for the content and the settings."""
        starts = range(0, len(self.tokens), _HASHED_TOKENS)
        blocks = in_parallel(
            lambda at: fingerprint(read(self.tokens, at, at + starts.step)), starts
        )
        return fingerprint(*blocks, self.offsets, self.repeats, self.vocabulary.to_json())

    def parts(self, tokens: int, rows: np.ndarray | None = None) -> Iterator["Corpus"]:
        """Yield all documents, or these `rows`, in runs of about so many tokens, in memory."""
        rows = np.arange(len(self)) if rows is None else rows
        return (self.take(rows[part]) for part in slices_of(self.lengths[rows], tokens))

    def take(self, documents: npt.ArrayLike) -> "Corpus":
        """Return the corpus of some documents, by number or by mask, in memory."""
        documents = _numbers(np.asarray(documents), len(self))
        starts = self.offsets[documents]
        sizes = self.offsets[documents + 1] - starts
        return Corpus(
            gather(self.tokens, starts, sizes),
            offsets_of(sizes),
            self.vocabulary,
            self.words.take(documents),
            texts=None if self.texts is None else _Rows(self.texts, documents),
            index=None if self.index is None else self.index[documents],
            known_repetition=Repetition.of_copies(self.repeats[documents]),
        )

    def text(self, row: int) -> str:
        """Return a document as it was written, or failing that its words."""
        if self.texts is None:
            return self.words.text(row)
        text = self.texts[row]
        return str(text) if isinstance(text, str | pa.Scalar) else ""


@dataclasses.dataclass(frozen=True, eq=False)
class _Rows:
    """Some of the texts, which are read only when they are asked for."""

    texts: Any
    rows: Int[np.ndarray, "chosen"]

    def __getitem__(self, row: int) -> Any:
        return self.texts[int(self.rows[row])]


def pandas_index(texts: Any) -> Any:
    """Return the index of a pandas column or of a corpus that was made from one, or `None`."""
    return texts.index if isinstance(texts, Corpus) or hasattr(texts, "iloc") else None


def _numbers(chosen: np.ndarray, size: int) -> Int[np.ndarray, "chosen"]:
    if chosen.dtype == bool:
        return np.arange(size)[chosen]
    if len(chosen) and not 0 <= chosen.min() <= chosen.max() < size:
        raise InputError(f"The corpus's documents are numbered from 0 to {size - 1}.")
    return chosen.astype(np.int64)
