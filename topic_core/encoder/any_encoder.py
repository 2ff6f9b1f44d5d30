"""A wrapper for any encoder, with what a saved model needs to find it again and verify it."""

import functools
import os
from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from jaxtyping import Float

from topic_core.arrays.vectors import unit_rows
from topic_core.encoder.hub import Source
from topic_core.errors import InputError

_PROBE = "The same weights give this sentence the same vector."
_SAME_COSINE = 0.999


class Encoder(Protocol):
    def encode(self, texts: list[str], /) -> Any:
        """Return a vector for each text."""


EncoderChoice: TypeAlias = str | os.PathLike[str] | Encoder


class Reader:
    """Wraps an encoder and checks its output. A saved model's encoder is loaded on first use."""

    def __init__(self, source: Source, probe: np.ndarray, encoder: Encoder | None = None) -> None:
        self.source, self.probe, self._encoder = source, probe, encoder

    @classmethod
    def open(cls, choice: EncoderChoice, progress: bool = False) -> "Reader":
        """Load an encoder by name or folder, or take an object that has `encode`."""
        if isinstance(choice, str | os.PathLike):
            from topic_core.encoder.sentence_encoder import load_encoder

            choice = load_encoder(choice, progress=progress)
        if not callable(getattr(choice, "encode", None)) or isinstance(choice, bytes):
            raise InputError(
                "encoder must be a name, a folder, or an object with encode(texts), not a "
                f"{type(choice).__name__}. Pass vectors that you already have as vectors=."
            )
        if isinstance(source := getattr(choice, "source", None), Source):
            return cls(source, np.zeros(0, np.float32), choice)
        # An object has no checksum, so identify it by its vector for a fixed sentence.
        (probe,) = checked_vectors(choice.encode([_PROBE]), 1, "The encoder gave")
        return cls(Source(f"a {type(choice).__name__} object"), probe, choice)

    def __reduce__(self) -> tuple[Any, ...]:
        return Reader, (self.source, self.probe, None if self.source.weights else self._encoder)

    def replaced(self, choice: EncoderChoice) -> "Reader":
        """Return a reader of the same weights from another place, or refuse other weights."""
        other = Reader.open(choice, progress=True)
        if self.source.weights:
            same = other.source.weights == self.source.weights
        else:
            (probe,) = other.documents([_PROBE])
            same = probe.shape == self.probe.shape and probe @ self.probe > _SAME_COSINE
        if not same:
            raise InputError(
                f"The model was fitted with the encoder {self.source}, and {other.source} has "
                "other weights. Use the same ones, or fit the model again."
            )
        return other

    @functools.cached_property
    def encoder(self) -> Encoder:
        if self._encoder is not None:
            return self._encoder
        if not self.source.weights:
            raise InputError(
                f"The model was fitted with {self.source} as its encoder. Give that again in "
                "Python, as in load(folder, encoder=...)."
            )
        try:
            return self.replaced(str(self.source)).encoder
        except InputError as error:
            raise InputError(
                f"{error} A copy of the model's encoder can be given as --encoder."
            ) from error

    def documents(self, texts: Sequence[str]) -> Float[np.ndarray, "text dim"]:
        return checked_vectors(self.encoder.encode(list(texts)), len(texts), "The encoder gave")

    def queries(self, texts: Sequence[str]) -> Float[np.ndarray, "text dim"]:
        """Encode with the prompt for queries, if the encoder has one."""
        encode = getattr(self.encoder, "encode_query", self.encoder.encode)
        return checked_vectors(encode(list(texts)), len(texts), "The encoder gave")


def checked_vectors(vectors: Any, count: int, subject: str) -> Float[np.ndarray, "text dim"]:
    """Return unit rows, or raise `InputError` with a sentence that opens with `subject`."""
    try:
        table = np.asarray(vectors, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"{subject} no table of numbers ({error}).") from error
    if table.ndim != 2 or len(table) != count or table.shape[1] < 2:
        raise InputError(
            f"{subject} the shape {table.shape} for {count:,} texts. There must be a row of two "
            "numbers or more for each text, in order."
        )
    if not np.isfinite(table).all():
        raise InputError(f"{subject} NaN or infinity. Use zeros for a text that has no vector.")
    return unit_rows(table)
