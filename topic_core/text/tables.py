"""Rows of cells from CSV, TSV and Excel files, starting at the header."""

import contextlib
import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from topic_core.errors import InputError
from topic_core.text.files import read_bytes, split_lines

Row = list[str]

_DELIMITERS = ",\t;|"
_HEADER_SEARCH_ROWS = 50
_LARGEST_CELL = 2**31 - 1


def column_key(name: str) -> str:
    """Column names match whatever their case and surrounding space."""
    return " ".join(name.split()).casefold()


def cell_text(value: Any) -> str:
    """Return a typed cell as the text that a person would see in it."""
    if value is None or value != value:
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list):
        return " ".join(map(cell_text, value))
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def delimited_rows(text: str, path: Path, text_column: str, usual_delimiter: str) -> list[Row]:
    """Parse CSV or TSV. The header, found by the text column's name, shows the delimiter."""
    csv.field_size_limit(_LARGEST_CELL)
    lines = split_lines(text)
    if not any(map(str.strip, lines)):
        return []
    tops = {
        delimiter: [
            next(csv.reader([line.replace("\r", " ")], delimiter=delimiter, skipinitialspace=True))
            for line in lines[:_HEADER_SEARCH_ROWS]
        ]
        for delimiter in dict.fromkeys(usual_delimiter + _DELIMITERS)
    }
    named = {d: at for d, top in tops.items() if (at := _naming_row(top, text_column)) is not None}
    starts = named or {delimiter: _fullest_row(top) for delimiter, top in tops.items()}
    delimiter = min(starts, key=lambda d: _header_rank(tops[d], starts[d], bool(named)))
    start = starts[delimiter]
    header, body = tops[delimiter][start], lines[start + 1 :]

    # TSV is often written without quoting, and then a stray quote would swallow the lines after it.
    tabs = len(header) - 1
    if delimiter != "\t" or any(line.count("\t") != tabs for line in body if line):
        return [header, *_quoted_rows(body, delimiter, len(header), path, start + 1)]
    if not tabs:  # one column has no tabs to tell by, so it is quoted if it reads as such
        with contextlib.suppress(InputError):
            return [header, *_quoted_rows(body, delimiter, 1, path, start + 1)]
    return [header, *([_unquote(c) for c in line.split("\t")] if line else [] for line in body)]


def _header_rank(top: list[Row], start: int, named: bool) -> tuple[int, ...]:
    """Prefer the earliest named header; without a name, the delimiter that gives even rows."""
    width = len(top[start])
    even = sum(len(row) == width for row in top[start:]) if width > 1 else 0
    return (start, -width) if named else (-(even > len(top) / 2) * even,)


def _unquote(cell: str) -> str:
    quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    whole = quoted and '"' not in cell[1:-1].replace('""', "")
    return cell[1:-1].replace('""', '"') if whole else cell


def _quoted_rows(lines: list[str], delimiter: str, width: int, path: Path, skip: int) -> list[Row]:
    reader = csv.reader(
        (line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    rows: list[Row] = []
    line = skip + 1
    try:
        for row in reader:
            if any(map(str.strip, row[width:])):
                raise csv.Error(f"it has {len(row)} cells, but the header has {width}")
            rows.append(row)
            line = skip + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Cannot read the row at line {line} of {path}: {error}. Put quotes around a cell that "
            f"holds {delimiter!r} or a quote, and double the quotes inside it. "
            "If every line is one document, give the file the ending .txt."
        ) from error
    return rows


def sheet_rows(path: Path, text_column: str) -> list[Row]:
    """Read the one sheet of a workbook that has the text column, or else that has any cells."""
    import python_calamine

    try:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
        cells = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in book.sheet_names
        }
    except python_calamine.CalamineError as error:
        raise InputError(f"Cannot read {path} as a workbook: {error}") from error
    sheets = {name: [list(map(cell_text, r)) for r in rows] for name, rows in cells.items() if rows}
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
