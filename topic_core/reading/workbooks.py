"""The cells of Excel and OpenDocument files, which are read whole."""

import contextlib
import io
import zipfile
from pathlib import Path
from typing import Any

from topic_core import limits
from topic_core.errors import InputError
from topic_core.reading.files import read_bytes
from topic_core.reading.headers import Row, fullest_row, naming_row

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def cell_text(value: Any) -> str:
    """Return a typed cell as the text that a person would see in it."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list):
        return " ".join(map(cell_text, value))
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    """Return the rows of each sheet that has any."""
    import python_calamine

    data = read_bytes(path)
    with contextlib.suppress(zipfile.BadZipFile, NotImplementedError, UnicodeError):  # as in .xls
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        limits.check_unpacked(unpacked, len(data), path)
        limits.WHOLE_FILE.check(unpacked, path)
    try:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        cells = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in book.sheet_names
        }
    except python_calamine.CalamineError as error:
        raise InputError(f"Cannot read {path} as a workbook: {error}") from error
    return {name: [list(map(cell_text, r)) for r in rows] for name, rows in cells.items() if rows}


def sheet_rows(path: Path, text_column: str) -> list[Row]:
    """Read the one sheet of a workbook that has the text column, or else that has any cells."""
    sheets = read_sheets(path)
    named = {
        n: at for n, rows in sheets.items() if (at := naming_row(rows, text_column)) is not None
    }
    starts = named or {name: fullest_row(rows) for name, rows in sheets.items()}
    if len(starts) > 1:
        raise InputError(
            f"{path} has several sheets that could hold the text ({', '.join(starts)}). "
            "Name a column that only one has with --text_column, or save that sheet by itself."
        )
    return next((sheets[name][start:] for name, start in starts.items()), [])
