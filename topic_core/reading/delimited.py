"""Rows of cells from CSV and TSV files, starting at the header."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from topic_core.errors import InputError
from topic_core.reading.csv_parser import csv
from topic_core.reading.files import split_lines
from topic_core.reading.headers import (
    HEADER_SEARCH_ROWS,
    Row,
    column_key,
    filled,
    find_header,
)

T = TypeVar("T")

_KEY = re.compile(r"\s*\S*\w\S*\s*")


def peek(items: Iterable[T], count: int) -> tuple[list[T], Iterator[T]]:
    """Return the first items, fewer if they are very long, and an iterator over all of them."""
    items, first, size = iter(items), [], 0
    for item in itertools.islice(items, count):
        first.append(item)
        size += len(item if isinstance(item, str) else str(item))
        if size > 2**22 and len(first) > 1:
            break
    return first, itertools.chain(first, items)


def delimited_rows(text: str, path: Path, text_column: str, usual_delimiter: str) -> list[Row]:
    """`stream_rows` for a small file."""
    return list(stream_rows(split_lines(text), path, text_column, usual_delimiter))


def stream_rows(
    lines: Iterable[str], path: Path, text_column: str, usual_delimiter: str
) -> Iterator[Row]:
    """Parse CSV or TSV. The header, found by the text column's name, shows the delimiter."""
    top, lines = peek(lines, HEADER_SEARCH_ROWS)
    if not any(map(str.strip, top)):
        if any(map(str.strip, lines)):
            raise InputError(f"{path} starts with {len(top)} empty lines. Remove them.")
        return
    header, delimiter, line = find_header(top, text_column, usual_delimiter)
    yield header
    width, lines = len(header), itertools.islice(lines, line, None)
    # In a file of one column, commas are often left unquoted, so parse it leniently like TSV.
    parse = _loose_rows if delimiter == "\t" or width == 1 else _quoted_rows
    text_first = column_key(header[0]) == column_key(text_column)
    rows = parse(lines, delimiter, width)
    try:
        for row, length in rows:
            if len(row) != width and any(map(str.strip, row)):
                # Empty last cells may be left out, but a lone sentence is the end of a broken row.
                broken = len(row) == 1 and not (text_first or _KEY.fullmatch(row[0][:1000]))
                if broken and not any(filled(later) for later, _ in rows):
                    raise InputError(
                        f"The last row of {path}, {row[0][:60]!r} at line {line + 1}, looks like a "
                        "footer. Delete it or, if it ends the text above, put quotes around that."
                    )
                if broken or any(map(str.strip, row[width:])):
                    raise csv.Error(f"the header has {width} cells, but it has {len(row)}")
            yield row
            line += length
    except csv.Error as error:
        raise InputError(
            f"Cannot read the row at line {line + 1} of {path}: {error}. Put quotes around a cell "
            f"that holds {delimiter!r}, a line break or a quote, and double the quotes inside it. "
            "If every line is one document, give the file the ending .txt."
        ) from error


def _quoted_rows(lines: Iterator[str], delimiter: str, width: int) -> Iterator[tuple[Row, int]]:
    """Yield each row and its number of lines."""
    ended = (line + "\n" for line in lines)
    reader, before = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True), 0
    for row in reader:
        yield row, reader.line_num - before
        before = reader.line_num


def _loose_rows(lines: Iterator[str], delimiter: str, width: int) -> Iterator[tuple[Row, int]]:
    """`_quoted_rows` for files that are often written without quoting.

    There a stray quote would swallow the rows after it. So a quote is text where it opens no
    proper cell, or where every line that it would join is a whole row by itself.
    """
    returned: list[str] = []  # a stack of lines that were read ahead and must be read again
    taken: list[str] = []
    quotes_lines = False  # the file has shown that it puts line breaks in quotes

    def upcoming() -> str | None:
        return returned.pop() if returned else next(lines, None)

    def all_whole() -> bool:
        first = taken[:HEADER_SEARCH_ROWS]
        return width == 1 or all(
            held.count(delimiter) == width - 1 for held in first if held.strip()
        )

    def record() -> Iterator[str]:
        yield taken[0]
        for later in iter(upcoming, None):
            taken.append(later)
            if len(taken) == HEADER_SEARCH_ROWS and width > 1 and not quotes_lines and all_whole():
                return
            yield later

    for line in iter(upcoming, None):
        row, length = line.split(delimiter) if width > 1 else [line] if line else [], 1
        if '"' in line and any(cell[:1] == '"' for cell in row):
            taken[:] = [line]
            try:
                quoted, joined = next(_quoted_rows(record(), delimiter, width))
                indented = joined > 1 and taken[-1][:1] == delimiter != line[:1]
                sure = quotes_lines or indented or 1 in (width, joined)
                if not all_whole() or (len(quoted) == width and sure):
                    row, length, quotes_lines = quoted, joined, quotes_lines or joined > 1
            except csv.Error:
                if len(taken) > 1 and not all_whole():
                    raise
            returned.extend(reversed(taken[length:]))
        yield row, length
