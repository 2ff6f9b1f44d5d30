"""Rows of cells from CSV, TSV and Excel files, starting at the header."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from topic_core import limits
from topic_core.errors import InputError
from topic_core.text.files import split_lines
from topic_core.text.workbooks import read_sheets

Row = list[str]
T = TypeVar("T")

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_DELIMITERS = ",\t;|"
_HEADER_SEARCH_ROWS = 50
_KEY = re.compile(r"\s*\S*\w\S*\s*")


def column_key(name: str) -> str:
    """Column names match whatever their case and surrounding space."""
    return " ".join(name[:1000].split()).casefold()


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
    csv.field_size_limit(limits.LINE_LENGTH.most)
    top, lines = peek(lines, _HEADER_SEARCH_ROWS)
    if not any(map(str.strip, top)):
        if any(map(str.strip, lines)):
            raise InputError(f"{path} starts with {len(top)} empty lines. Remove them.")
        return
    header, delimiter, line = _find_header(top, text_column, usual_delimiter)
    yield header
    width, lines = len(header), itertools.islice(lines, line, None)
    # A single column has no delimiter, and its program may not have quoted commas.
    parse = _loose_rows if delimiter == "\t" or width == 1 else _quoted_rows
    text_first = column_key(header[0]) == column_key(text_column)
    try:
        for row, length in parse(lines, delimiter, width):
            if len(row) != width and any(map(str.strip, row)):
                # Empty last cells may be left out, but a lone sentence is the end of a broken row.
                broken = len(row) == 1 and not (text_first or _KEY.fullmatch(row[0][:1000]))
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


def _find_header(top: list[str], text_column: str, usual_delimiter: str) -> tuple[Row, str, int]:
    """Return the header, its delimiter and its last line.

    That is the earliest row that names the column, or else the one above rows of even width.
    """
    choices = []
    for delimiter in dict.fromkeys(usual_delimiter + _DELIMITERS):
        short = (line[: 2**17].replace("\r", " ") + "\n" for line in top)
        reader = csv.reader(short, delimiter=delimiter, skipinitialspace=True)
        rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
        named = _naming_row(rows, text_column)
        at = _fullest_row(rows) if named is None else named
        width = len(rows[at])
        even = sum(len(row) == width > 1 for row in rows[at:])
        rank = (
            (2, -even * (even > len(rows) / 2)) if named is None else (width == 1, ends[at], -width)
        )
        choices.append((rank, (rows[at] or [""], delimiter, ends[at])))
    return min(choices, key=lambda choice: choice[0])[1]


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
    returned: list[str] = []  # lines that were looked at and not used, the next one last
    taken: list[str] = []
    quotes_lines = False  # the file has shown that it puts line breaks in quotes

    def upcoming() -> str | None:
        return returned.pop() if returned else next(lines, None)

    def all_whole() -> bool:
        first = taken[:_HEADER_SEARCH_ROWS]
        return width == 1 or all(own.count(delimiter) == width - 1 for own in first if own.strip())

    def record() -> Iterator[str]:
        yield taken[0]
        for later in iter(upcoming, None):
            taken.append(later)
            if len(taken) == _HEADER_SEARCH_ROWS and width > 1 and not quotes_lines and all_whole():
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


def sheet_rows(path: Path, text_column: str) -> list[Row]:
    """Read the one sheet of a workbook that has the text column, or else that has any cells."""
    sheets = read_sheets(path)
    named = {
        n: at for n, rows in sheets.items() if (at := _naming_row(rows, text_column)) is not None
    }
    starts = named or {name: _fullest_row(rows) for name, rows in sheets.items()}
    if len(starts) > 1:
        raise InputError(
            f"{path} has several sheets that could hold the text ({', '.join(starts)}). "
            "Name a column that only one has with --text_column, or save that sheet by itself."
        )
    return next((sheets[name][start:] for name, start in starts.items()), [])


def _naming_row(rows: Sequence[Row], column: str) -> int | None:
    """Return the row that names a column, unless rows of the table itself lie above it.

    A cell of data may read "text" too. What lies above a header is narrower than it, or else is a
    short title, and the name then does not come again as data would.
    """
    top = rows[:_HEADER_SEARCH_ROWS]
    naming = [at for at, row in enumerate(top) if column_key(column) in map(column_key, row)]
    if not naming:
        return None
    at = naming[0]
    if len(naming) > 1 and _filled(top[at]) == 1 and naming[1] <= at + 2:
        below = [row for row in top[naming[1] :] if row]
        if _filled(below[0]) > 1 and min(map(len, below)) > 1 and len(below) > 1:
            at = naming[1]  # the first was a title of the same name
    *above, own = (_filled(row) for row in top[: at + 1])
    short_title = len(naming) == 1 and (at <= 1 or (at <= 10 and not above[-1]))
    return at if max(above, default=0) < own or short_title else None


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _fullest_row(rows: Sequence[Row]) -> int:
    """Return the first row with two cells filled (a title has one), or else the first with any."""
    filled = [_filled(row) for row in rows[:_HEADER_SEARCH_ROWS]]
    least = 2 if sum(count > 1 for count in filled) > sum(count == 1 for count in filled) else 1
    return next((at for at, count in enumerate(filled) if count >= least), 0)
