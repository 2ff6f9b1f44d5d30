"""The word2vec format, in and out, and the other files that the authors' program writes."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Float

from cate_jax.candidates import unit_rows
from topic_core import InputError, Vocabulary
from topic_core.text.files import format_suffix, read_bytes


def read_pretrained(
    path: str | os.PathLike[str], vocabulary: Vocabulary, dimension: int
) -> Float[np.ndarray, "vocab dim"]:
    """Return unit vectors from a word2vec file for the terms that it has, and zeros for the rest.

    The file is text, with or without a header, or binary if it ends in `.bin`. Longer vectors are
    reduced to their principal axes, and shorter ones padded.
    """
    path = Path(path).expanduser()
    binary = format_suffix(path) == ".bin"
    vectors: dict[int, np.ndarray] = {}
    try:
        for word, values in (_binary_entries if binary else _text_entries)(read_bytes(path)):
            spelled = word.decode(errors="replace").replace("_", " ")
            term = vocabulary.index.get(
                spelled.lower() if vocabulary.settings.lowercase else spelled
            )
            if term is not None and term not in vectors:  # the commonest casing comes first
                vectors[term] = (
                    np.frombuffer(values, "<f4") if binary else np.array(values.split(), "f4")
                )
        known = np.stack(list(vectors.values())) if vectors else np.zeros((0, 1))
        if not (np.isfinite(known).all() and known.shape[1]):
            raise ValueError("a vector is empty or not finite")
    except ValueError as error:
        raise InputError(
            f"{path} is not in word2vec format ({error}). Each line must be a word and the same "
            "count of numbers; a binary file's name must end in .bin."
        ) from error
    if not vectors:
        raise InputError(f"{path} has a vector for none of the corpus's terms. Check its language.")
    known = unit_rows(known)
    if known.shape[1] > dimension:
        known = known @ np.linalg.eigh(known.T @ known)[1][:, -dimension:]
    table = np.zeros((len(vocabulary), dimension), np.float32)
    table[list(vectors), : known.shape[1]] = unit_rows(known)
    return table


def _text_entries(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    lines = filter(None, map(bytes.strip, data.removeprefix(b"\xef\xbb\xbf").splitlines()))
    width = 0
    for number, line in enumerate(lines):
        if number == 0 and len(line.split()) == 2 and all(map(bytes.isdigit, line.split())):
            continue
        width = width or len(line.split()) - 1
        word, values = line.split(None, 1)
        if values.count(b" ") >= width:  # GloVe has a few words with spaces in them
            word, *numbers = line.rsplit(None, width)
            values = b" ".join(numbers)
        yield word, values


def _binary_entries(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = data.index(b"\n")
    count, width = map(int, data[:start].split())
    for _ in range(count):
        space = data.index(b" ", start)
        word, start = data[start:space].strip(), space + 1 + 4 * width
        yield word, data[space + 1 : start]


def write_vectors(
    path: Path, names: Sequence[str], vectors: Float[np.ndarray, "name dim"], with_width: bool
) -> None:
    """Write a line per name under a header of their count, and for word2vec also the width."""
    numbers = pa.array(vectors.ravel()).cast(pa.string())
    rows = pa.FixedSizeListArray.from_arrays(numbers, vectors.shape[1]).cast(pa.list_(pa.string()))
    lines = zip(map(_joined, names), pc.binary_join(rows, " ").to_pylist(), strict=True)
    header = f"{len(names)} {vectors.shape[1]}" if with_width else str(len(names))
    _write_lines(path, [header, *(f"{name} {values}" for name, values in lines)])


def write_topics(path: Path, topics: Mapping[str, Sequence[str]]) -> None:
    """Write `Category (name):` and a line of terms for each category."""
    pairs = ((f"Category ({_joined(n)}):", " ".join(map(_joined, t))) for n, t in topics.items())
    _write_lines(path, (line for pair in pairs for line in pair))


def _joined(term: str) -> str:
    return "_".join(term.split())


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(line + "\n" for line in lines)
