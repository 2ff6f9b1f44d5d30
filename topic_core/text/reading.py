"""Read documents from a file or a folder."""

import dataclasses
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from topic_core.errors import InputError
from topic_core.text.files import format_suffix, read_bytes, read_text, split_lines
from topic_core.text.tables import Row, cell_text, column_key, delimited_rows, sheet_rows

_DELIMITED = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_JSON = (".jsonl", ".ndjson", ".json")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TEXT_FILES = (".txt", ".text", ".md", ".rst", "")
_TEXT_WORDS = re.compile(
    r"\b(answer|body|comment|content|description|feedback|message|response|review|text|title)s?$"
)


@dataclasses.dataclass(frozen=True)
class Documents:
    """Texts in input order, and the other columns that were asked for."""

    texts: list[str]
    columns: dict[str, list[str]] = dataclasses.field(default_factory=dict)
    source: dict[str, Any] = dataclasses.field(default_factory=dict)  # how they were read

    def __repr__(self) -> str:
        return f"Documents({len(self.texts):,} texts, source={self.source})"


def read_documents(
    path: str | os.PathLike[str],
    text_column: str | None = None,
    columns: Sequence[str] = (),
    encoding: str | None = None,
) -> Documents:
    """Read plain text (a document a line), CSV, TSV, JSON Lines, Parquet, Excel or a folder.

    The file's ending tells its format, and may be followed by `.gz`, `.bz2` or `.zst`. A folder
    gives one document per text file, with the columns `file` and `folder`.
    """
    path = Path(path).expanduser()
    suffix, wanted = format_suffix(path), text_column or "text"
    source: dict[str, Any] = {"path": str(path)}
    if path.is_dir():
        rows, details = _folder_rows(path, encoding)
        source |= details
    elif suffix == ".parquet":
        rows = _parquet_rows(path)
    elif suffix in WORKBOOK_SUFFIXES:
        rows = _without_empty_rows(sheet_rows(path, wanted))
    else:
        text, source["encoding"] = read_text(path, encoding)
        if suffix in _JSON:
            rows = _json_rows(text, path)
        elif suffix in _DELIMITED or text_column or columns or _opens_with_header(text):
            delimiter = _DELIMITED.get(suffix, "\t")
            rows = _without_empty_rows(delimited_rows(text, path, wanted, delimiter))
        else:
            return Documents(split_lines(text), source=source)
    if len(rows) < 2:
        raise InputError(f"The corpus is empty: {path} holds no documents.")

    header, body = rows[0], rows[1:]
    if text_column or "text" in map(column_key, header):
        position = _position(header, wanted, path)
    else:
        position = _only_text_column(header, body, path)
    others = {name: _column(body, _position(header, name, path)) for name in columns}
    return Documents(_column(body, position), others, source | {"text_column": header[position]})


def _opens_with_header(text: str) -> bool:
    """Excel saves a table as "Unicode Text" with tabs and the ending .txt."""
    cells = text[:1000].partition("\n")[0].split("\t")
    return len(cells) > 1 and "text" in map(column_key, cells)


def _without_empty_rows(rows: list[Row]) -> list[Row]:
    """Drop rows with no cell filled, except in a single column: there they are empty documents."""
    filled = [any(map(str.strip, row)) for row in rows]
    if rows and sum(bool(name.strip()) for name in rows[0]) == 1 and any(filled):
        return rows[: max(at for at, row in enumerate(rows) if row) + 1]  # less blank last lines
    return [row for row, keep in zip(rows, filled, strict=True) if keep]


def _column(rows: list[Row], position: int) -> list[str]:
    return [row[position] if position < len(row) else "" for row in rows]


def _position(header: Row, name: str, path: Path) -> int:
    found = [at for at, cell in enumerate(header) if column_key(cell) == column_key(name)]
    if len(found) != 1:
        problem = "several columns" if found else "no column"
        raise InputError(f"{path} has {problem} named {name!r}. Its columns: {_listed(header)}.")
    return found[0]


def _only_text_column(header: Row, body: list[Row], path: Path) -> int:
    with_letters = [
        position
        for position in range(len(header))
        if any(any(map(str.isalpha, cell)) for cell in _column(body, position))
    ]
    if len(with_letters) != 1:
        raise InputError(
            f"{path} has no column named 'text'. Choose one with --text_column: {_listed(header)}."
        )
    name = header[with_letters[0]]
    others = [cell for at, cell in enumerate(header) if at != with_letters[0] and cell.strip()]
    if others:  # their columns hold no letters, so a letter shows a header
        is_header = any(character.isalpha() for cell in others for character in cell)
    else:
        words = len(name.split())
        is_header = words == 1 or (words <= 3 and bool(_TEXT_WORDS.search(column_key(name))))
    if not is_header:
        raise InputError(
            f"The first row of {path}, {name[:60]!r}, may be a document and not a header. "
            "Add a header row that names the column 'text', or pass that cell as --text_column."
        )
    return with_letters[0]


def _listed(header: Row) -> str:
    return ", ".join(repr(name[:40]) for name in header[:30])


def _json_rows(text: str, path: Path) -> list[Row]:
    whole = text.lstrip().startswith("[")
    records: list[Any] = []
    for number, line in enumerate([text] if whole else split_lines(text)):
        try:
            records += json.loads(line) if whole else [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise InputError(
                f"Line {number + error.lineno} of {path} is not valid JSON ({error.msg}). "
                "Give one object a line, or one array of objects."
            ) from error
    records = [dict(_flattened(r if isinstance(r, dict) else {"text": r})) for r in records]
    if len(records) == 1 and any("." in k or isinstance(v, list) for k, v in records[0].items()):
        raise InputError(
            f"{path} is one JSON object that holds others. Give one object a line, or one array "
            "of objects, as pandas writes with orient='records'."
        )
    header = list(dict.fromkeys(key for record in records for key in record))
    return [header, *([cell_text(record.get(key)) for key in header] for record in records)]


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Name a nested field by its path, as in `doc.text`."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield column_key(prefix + key), value


def _parquet_rows(path: Path) -> list[Row]:
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(pa.BufferReader(read_bytes(path))).read().flatten()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}") from error
    cells = [map(cell_text, column.to_pylist()) for column in table.columns]
    return [table.column_names, *map(list, zip(*cells, strict=True))]


def _folder_rows(folder: Path, encoding: str | None) -> tuple[list[Row], dict[str, Any]]:
    names = sorted(file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    names = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    outputs = {ledger.parent.relative_to(folder) for ledger in folder.rglob("*/.written-*.json")}
    names = [name for name in names if outputs.isdisjoint(name.parents)]  # our own earlier results
    rows, encodings = [["file", "folder", "text"]], set()
    for name in names:
        if format_suffix(name) in _TEXT_FILES:
            text, used = read_text(folder / name, encoding)
            rows.append([name.as_posix(), name.parent.as_posix(), text])
            encodings.add(used)
    if len(rows) == 1:
        raise InputError(f"{folder} holds no .txt or .md files. To read a table, name its file.")
    skipped = len(names) + 1 - len(rows)
    return rows, {"encoding": ", ".join(sorted(encodings)), "other_files_skipped": skipped}
