"""Documents as Arrow arrays of a few megabytes, and over-long documents as pieces."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topic_core.errors import InputError

_BATCH_BYTES = 2**21
_SEARCH_BYTES = 2**20  # how far to look for a place to cut
_BETWEEN_SPACES = re.compile(rb"\s(\S+)\s")
_LAST_RESORTS = (re.compile("[,;!?]|\u3002|\uff0c".encode()), re.compile(rb"(?=[^\x80-\xbf])"))


class Piece(NamedTuple):
    """Whole documents, or a part of one."""

    texts: pa.Array
    continues: bool = False  # the document began in the piece before
    # Text repeated from the end of the previous piece, to tell if the next word is `attached`.
    overlap: str = ""


def text_batches(texts: Iterable[str | None]) -> Iterator[pa.Array]:
    """Yield whole documents in order, a few megabytes at a time. `None` and NaN are empty."""
    if hasattr(texts, "arrow_batches"):
        yield from texts.arrow_batches()
        return
    if (
        isinstance(texts, str | bytes | Mapping)
        or hasattr(texts, "columns")
        or not np.iterable(texts)
    ):
        raise InputError(
            f"Expected a list of strings, one a document, but got a {type(texts).__name__}. "
            "Pass one column of a table, or topic_core.read_documents(path).texts for a file."
        )
    batch: list[bytes] = []
    size = 0
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            if text is not None and str(text) not in ("nan", "<NA>"):
                raise InputError(f"Document {row} is a {type(text).__name__}, not a string.")
            text = ""
        # Half of an emoji, as JSON exports of tweets hold, is not valid UTF-8.
        batch.append(text.encode(errors="replace"))
        size += len(batch[-1]) + 1
        if size >= _BATCH_BYTES:
            array, batch, size = _to_arrow(batch), [], 0
            yield array
    if batch:
        yield _to_arrow(batch)


def _to_arrow(batch: list[bytes]) -> pa.Array:
    return pa.array(batch, pa.large_binary()).view(pa.large_string())


def bounded_pieces(batches: Iterable[pa.Array]) -> Iterator[Piece]:
    """Yield the batches, with each document that is longer than a batch in several pieces."""
    for batch in batches:
        done = 0
        for row in np.flatnonzero(pc.binary_length(batch).to_numpy() > _BATCH_BYTES).tolist():
            yield Piece(batch[done:row])
            yield from _cut(memoryview(batch[row].as_buffer()).cast("B"))
            done = row + 1
        yield Piece(batch[done:])


def _cut(text: memoryview) -> Iterator[Piece]:
    start = done = 0
    while done < len(text):
        resume, end = _next_cut(text, done + _BATCH_BYTES)
        yield Piece(_to_arrow([bytes(text[start:end])]), done > 0, str(text[start:done], "utf-8"))
        start, done = resume, end


def _next_cut(text: memoryview, after: int) -> tuple[int, int]:
    """Return where the next piece starts and where this one ends."""
    if match := _BETWEEN_SPACES.search(text, after, after + _SEARCH_BYTES):
        return match.span(1)
    if after + _SEARCH_BYTES < len(text):
        for pattern in _LAST_RESORTS:
            if match := pattern.search(text, after, after + _SEARCH_BYTES):
                return match.end(), match.end()
    return len(text), len(text)
