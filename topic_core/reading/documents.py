"""Read documents from a file or a folder."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from topic_core.errors import InputError
from topic_core.reading.delimited import peek, stream_rows
from topic_core.reading.files import TextFile, format_suffix
from topic_core.reading.formats import Table, folder_table, json_table, parquet_table, row_table
from topic_core.reading.headers import Row, column_key
from topic_core.reading.texts import Texts
from topic_core.reading.workbooks import WORKBOOK_SUFFIXES, sheet_rows

_DELIMITED = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_HEADER_WORDS = 4  # in the longest name of a column
_JSON = (".jsonl", ".ndjson", ".json")
_TEXT_WORDS = re.compile(
    r"\b(answer|body|comment|content|description|feedback|message|response|review|text|title)s?$"
)


@dataclasses.dataclass(frozen=True)
class Documents:
    """Texts in input order, and the other columns that were asked for."""

    texts: Sequence[str]
    columns: dict[str, list[str]] = dataclasses.field(default_factory=dict)
    source: dict[str, Any] = dataclasses.field(default_factory=dict)  # how they were read

    def __repr__(self) -> str:
        return f"Documents({len(self.texts):,} texts, source={self.source})"


def read_folder(
    folder: Path,
    files: Iterable[Path],
    text_column: str | None,
    columns: Sequence[str],
    encoding: str | None,
) -> Documents:
    """Make a document of each text file among `files`."""
    source: dict[str, Any] = {"path": str(folder)}
    return _documents(folder_table(folder, files, encoding, source), text_column, columns, source)


def read_file(
    path: Path,
    text_column: str | None,
    columns: Sequence[str],
    encoding: str | None,
    optional: Sequence[str] = (),
) -> Documents:
    """Read a file in the format that its ending tells. A new format gets a branch here.

    The `optional` columns are read too, where the file has them.
    """
    suffix, wanted, file = format_suffix(path), text_column or "text", TextFile(path, encoding)
    source: dict[str, Any] = {"path": str(path)}
    if suffix == ".parquet":
        return _documents(parquet_table(path), text_column, columns, source, optional)
    if suffix in WORKBOOK_SUFFIXES:
        return _documents(
            row_table(sheet_rows(path, wanted)), text_column, columns, source, optional
        )

    top, lines = peek(file.lines(), 50)
    if suffix in _JSON:
        documents = _documents(
            json_table(lines, path, wanted), text_column, columns, source, optional
        )
    elif suffix in _DELIMITED or text_column or columns or _opens_table(top):
        rows = stream_rows(lines, path, wanted, _DELIMITED.get(suffix, "\t"))
        documents = _documents(row_table(rows), text_column, columns, source, optional)
    else:
        documents = Documents(Texts(lines), source=source)
    source["encoding"] = file.encoding or "ascii"
    return documents


def _opens_table(top: list[str]) -> bool:
    """Tell whether the first lines of a text file are a tab-separated table with a header.

    Excel saves such files as "Unicode Text", with the ending .txt. The header must name a column
    `text`, or else be short names above rows of the same width that hold numbers or sentences.
    """
    header, *below = [line[:100_000].split("\t") for line in top] or [[]]
    if len(header) > 1 and "text" in map(column_key, header):
        return True
    rows = [row for row in below if len(row) == len(header)]
    if sum(map(_has_letter, header)) < 2 or _has_sentence(header) or 2 * len(rows) <= len(below):
        return False
    columns = zip(header, *rows, strict=True)
    over_numbers = any(
        _has_letter(name) and not _has_letter("".join(cells)) for name, *cells in columns
    )
    return over_numbers or 2 * sum(map(_has_sentence, rows)) > len(rows)


def _has_letter(cell: str) -> bool:
    return any(map(str.isalpha, cell))


def _has_sentence(row: Row) -> bool:
    return any(len(cell.split()) > _HEADER_WORDS for cell in row)


def _documents(
    table: Table,
    text_column: str | None,
    columns: Sequence[str],
    source: dict[str, Any],
    optional: Sequence[str] = (),
) -> Documents:
    header, path = table.header, Path(source["path"])
    if not table.sample:
        raise InputError(f"The corpus is empty: {path} holds no documents.")
    if text_column or "text" in map(column_key, header):
        position = _position(header, text_column or "text", path)
    else:
        position = _only_text_column(header, table.sample, path)
    present = [name for name in optional if name in map(column_key, header)]
    others: dict[str, list[str]] = {name: [] for name in (*columns, *present)}
    positions = [position, *(_position(header, name, path) for name in others)]

    def texts() -> Iterator[str]:
        kept = list(enumerate(others.values(), 1))
        for cells in table.select(positions):
            for at, column in kept:
                column.append(cells[at].strip())
            yield cells[0]

    source["text_column"] = header[position]
    return Documents(Texts(texts()), others, source)


def _position(header: Row, name: str, path: Path) -> int:
    matches = [at for at, cell in enumerate(header) if column_key(cell) == column_key(name)]
    if len(matches) != 1:
        problem = "several columns" if matches else "no column"
        raise InputError(f"{path} has {problem} named {name!r}. Its columns: {_listed(header)}.")
    return matches[0]


def _only_text_column(header: Row, body: list[Row], path: Path) -> int:
    with_letters = [
        position
        for position in range(len(header))
        if any(_has_letter(row[position]) for row in body)
    ]
    if len(with_letters) != 1:
        raise InputError(
            f"{path} has no column named 'text'. Choose one with --text_column: {_listed(header)}."
        )
    name = header[with_letters[0]]
    others = [cell for at, cell in enumerate(header) if at != with_letters[0] and cell.strip()]
    if others:  # the other columns' data have no letters, so a letter here means a header
        is_header = any(map(_has_letter, others))
    else:
        is_header = len(name.split()) == 1 or _names_text(name)
        below = next(filter(None, (row[with_letters[0]].strip() for row in body[:3])), "")
        if _names_text(below) and not _names_text(name) and not (is_header and " " in below):
            raise InputError(
                f"The header of {path} may be {below!r}, under the title {name[:60]!r}. "
                "Name the header with --text_column."
            )
    if not is_header:
        raise InputError(
            f"The first row of {path}, {name[:60]!r}, may be a document and not a header. "
            "Add a header row that names the column 'text', or pass that cell as --text_column."
        )
    return with_letters[0]


def _names_text(cell: str) -> bool:
    return len(cell.split()) <= 3 and bool(_TEXT_WORDS.search(column_key(cell)))


def _listed(header: Row) -> str:
    return ", ".join(repr(name[:40]) for name in header[:30])
