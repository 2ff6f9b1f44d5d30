"""Word pairs, from a file as people save it or from Python."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeAlias

from topic_core import InputError
from topic_core.paths import user_path
from topic_core.reading.delimited import delimited_rows
from topic_core.reading.files import format_suffix, read_text, split_lines
from topic_core.reading.headers import Row, column_key
from topic_core.reading.workbooks import WORKBOOK_SUFFIXES, sheet_rows

Pairs: TypeAlias = str | os.PathLike[str] | Iterable[Sequence[str]]

# Headers of the two columns, in the order of a pair.
_HEADERS = [
    (
        re.compile(rf"(?:{first})(?:[ _-]?(?:word|term))?s?"),
        re.compile(rf"(?:{second})(?:[ _-]?(?:word|term))?s?"),
    )
    for first, second in (
        (
            "hypo(?:nym)?|specific|narrow(?:er)?|child",
            "hypero?(?:nym)?|general|broad(?:er)?|parent",
        ),
        (r"(?:word|term|w)[ _-]?[1a]|first|left", r"(?:word|term|w)[ _-]?[2b]|second|right"),
    )
]
_ADVICE = "Give two words a row, the more specific first, or name the columns hyponym and hypernym."


def as_pairs(pairs: Pairs) -> list[tuple[str, str]]:
    """Read a path, or check pairs that were given in Python."""
    if isinstance(pairs, str | os.PathLike):
        return read_pairs(pairs)
    checked = []
    for pair in pairs:
        words = list(pair) if isinstance(pair, Iterable) and not isinstance(pair, str) else []
        if len(words) != 2 or not all(isinstance(word, str) and word.strip() for word in words):
            raise InputError(f"A pair must be two words, as in ('dog', 'animal'), not {pair!r}.")
        checked.append((str(words[0]), str(words[1])))
    if not checked:
        raise InputError("No word pairs were given. Pass some, as in [('dog', 'animal')].")
    return checked


def read_pairs(path: str | os.PathLike[str]) -> list[tuple[str, str]]:
    """Read (hyponym, hypernym) pairs from a text file, CSV, TSV or a workbook.

    Columns named `hyponym` and `hypernym` may stand anywhere, among others. Otherwise the file must
    have two columns, which are taken in order.
    """
    path = user_path(path)
    rows = filled_rows(path, "hyponym")
    columns, has_header, named = _find_columns(rows[0] if rows else [])
    pairs = []
    for row in rows[has_header:]:
        words = [row[column] for column in columns if column < len(row) and row[column]]
        # Refuse extra columns unless the header names the direction: one of them might mark the
        # pair as a negative example.
        if len(words) != 2 or (not named and sum(map(bool, row)) != 2):
            raise InputError(f"{path} has the row {row}, which is not a pair. {_ADVICE}")
        if not (has_header and row == rows[0]):  # joined files repeat their header
            pairs.append((words[0], words[1]))
    if not pairs:
        raise InputError(f"{path} holds no word pairs. {_ADVICE}")
    return pairs


def filled_rows(path: Path, column: str) -> list[Row]:
    """Return the rows from the header with `column` on, without a title, comments or empty rows."""
    if format_suffix(path) in WORKBOOK_SUFFIXES:
        rows = sheet_rows(path, column)
    else:
        lines = [line for line in split_lines(read_text(path)[0]) if not line.startswith("#")]
        if not any(re.search(r"[\t,;|]", line.strip()) for line in lines):
            lines = ["\t".join(line.split()) for line in lines]
        rows = delimited_rows("\n".join(lines), path, column, "\t")
    return [[cell.strip() for cell in row] for row in rows if any(map(str.strip, row))]


def _find_columns(first_row: Row) -> tuple[list[int], bool, bool]:
    """Return the pair's columns, whether the row is a header, and whether it tells direction."""
    for patterns in _HEADERS:
        places = [
            [at for at, cell in enumerate(first_row) if pattern.fullmatch(column_key(cell))]
            for pattern in patterns
        ]
        if all(len(columns) == 1 for columns in places):
            return [columns[0] for columns in places], True, patterns is _HEADERS[0]
    return [at for at, cell in enumerate(first_row) if cell][:2], False, False
