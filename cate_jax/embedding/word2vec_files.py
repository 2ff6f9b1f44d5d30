"""The word2vec format, in and out, and the other files that the authors' program writes."""

import codecs
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Float

from topic_core import InputError, Vocabulary, limits
from topic_core.arrays.vectors import resized, unit_rows
from topic_core.paths import user_path
from topic_core.reading.files import byte_blocks

_HEADER = re.compile(rb"\s*\d+[ \t]+(\d{1,9})[ \t]*\r?\n")  # the counts of words and numbers
_TEXT_ENTRY = re.compile(rb"\s*\S+([ \t]+[-+.\deE]+){2,}+[ \t]*(\r|\n|\Z)")
_LARGEST = 1e15  # bound on a vector's entries, so that their squares fit in float32
_BLOCK_NUMBERS = 2**20


def read_pretrained(
    path: str | os.PathLike[str], vocabulary: Vocabulary, dimension: int
) -> Float[np.ndarray, "vocab dim"]:
    """Return unit vectors from a word2vec file for the terms that it has, and zeros for the rest.

    The file is text, with or without a header, or binary, and is streamed. Longer vectors are
    reduced to their principal axes, and shorter ones padded.
    """
    path = user_path(path)
    blocks = byte_blocks(path)
    first = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
    header = _HEADER.match(first)
    binary = bool(header and not _TEXT_ENTRY.match(first, header.end()))
    blocks = itertools.chain([first[header.end() if header else 0 :]], blocks)
    entries = (
        _binary_entries(blocks, int(header[1]))
        if header and binary
        else _text_entries(blocks, path)
    )
    vectors: dict[int, np.ndarray] = {}
    try:
        for word, values in entries:
            spelled = word.decode(errors="replace").replace("_", " ")
            term = vocabulary.index.get(
                spelled.lower() if vocabulary.settings.lowercase else spelled
            )
            if term is not None and term not in vectors:  # the commonest casing comes first
                vectors[term] = (
                    np.frombuffer(values, "<f4") if binary else np.array(values.split(), "f8")
                )
        known = np.stack(list(vectors.values())) if vectors else np.zeros((0, 1))
        if not ((np.abs(known) < _LARGEST).all() and known.shape[1]):
            raise ValueError("a vector is empty or not finite")
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"{path} is not in word2vec format ({error}). Each line must be a word and the same "
            "count of numbers."
        ) from error
    if not vectors:
        raise InputError(f"{path} has a vector for none of the corpus's terms. Check its language.")
    table = np.zeros((len(vocabulary), dimension), np.float32)
    table[list(vectors)] = resized(unit_rows(known), dimension)
    return table


def _text_entries(blocks: Iterable[bytes], path: Path) -> Iterator[tuple[bytes, bytes]]:
    width, rest = 0, b""
    for block in itertools.chain(blocks, [b"\n"]):
        *lines, rest = (rest + block).replace(b"\r", b"\n").split(b"\n")
        limits.VECTOR_LENGTH.check(len(rest), f"A line of {path}")
        for line in filter(None, map(bytes.strip, lines)):
            width = width or len(line.split()) - 1
            word, values = line.split(None, 1)
            if values.count(b" ") >= width:  # GloVe has a few words with spaces in them
                word, *numbers = line.rsplit(None, width)
                values = b" ".join(numbers)
            yield word, values


def _binary_entries(blocks: Iterable[bytes], width: int) -> Iterator[tuple[bytes, bytes]]:
    data, start = b"", 0
    for block in blocks:
        data, start = data[start:], 0
        limits.VECTOR_LENGTH.check(len(data), "A pretrained vector")
        data += block
        while (values := data.find(b" ", start) + 1) and values + 4 * width <= len(data):
            word, start = data[start:values].strip(), values + 4 * width
            yield word, data[values:start]
    if data[start:].strip():
        raise ValueError("its last vector is cut short")


def write_vectors(
    path: Path, names: Sequence[str], vectors: Float[np.ndarray, "name dim"], with_width: bool
) -> None:
    """Write a line per name under a header of their count, and for word2vec also the width."""
    header = f"{len(names)} {vectors.shape[1]}" if with_width else str(len(names))
    lines = map("{} {}".format, map(_joined, names), _printed_rows(vectors))
    _write_lines(path, itertools.chain([header], lines))


def _printed_rows(vectors: Float[np.ndarray, "name dim"]) -> Iterator[str]:
    """Work in blocks, as an Arrow string array holds only 2 GB."""
    for block in np.array_split(vectors, vectors.size // _BLOCK_NUMBERS + 1):
        numbers = pa.array(block.ravel()).cast(pa.string())
        rows = pa.FixedSizeListArray.from_arrays(numbers, vectors.shape[1])
        yield from pc.binary_join(rows.cast(pa.list_(pa.string())), " ").to_pylist()


def write_topics(path: Path, topics: Mapping[str, Sequence[str]]) -> None:
    """Write `Category (name):` and a line of terms for each category."""
    pairs = ((f"Category ({_joined(n)}):", " ".join(map(_joined, t))) for n, t in topics.items())
    _write_lines(path, (line for pair in pairs for line in pair))


def _joined(term: str) -> str:
    return "_".join(term.split())


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(line + "\n" for line in lines)
