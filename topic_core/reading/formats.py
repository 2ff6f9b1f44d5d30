"""Each kind of input as a table: a header, and a way to stream some of its columns."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from topic_core import limits
from topic_core.errors import InputError
from topic_core.paths import scratch_file
from topic_core.reading.delimited import peek
from topic_core.reading.files import COMPRESSED_SUFFIXES, byte_blocks, format_suffix, read_text
from topic_core.reading.headers import Row, column_key
from topic_core.reading.workbooks import cell_text

_SAMPLE_ROWS = 1000
_TEXT_FILES = (".txt", ".text", ".md", ".rst", "")


class Table(NamedTuple):
    header: Row
    sample: list[Row]  # the first rows, by which to tell the text column if none is named
    select: Callable[[Sequence[int]], Iterable[Sequence[str]]]  # every row's cells in these columns


def row_table(rows: Iterable[Row]) -> Table:
    """Make a table of a header and the rows below it."""
    rows = iter(rows)
    header = next(rows, [])
    sample, body = peek(_records(rows, header), _SAMPLE_ROWS)
    return Table(header, sample, lambda columns: ([row[at] for at in columns] for row in body))


def _records(rows: Iterator[Row], header: Row) -> Iterator[Row]:
    """Drop empty rows, except in a single column: there they are empty documents."""
    width, single, blank_lines = len(header), sum(bool(name.strip()) for name in header) == 1, 0
    for row in rows:
        if single and not row:
            blank_lines += 1  # those at the end of the file are not documents
        elif single or (any(map(str.strip, row)) and row != header):  # skip repeated headers
            if blank_lines:
                yield from itertools.repeat([""] * width, blank_lines)
                blank_lines = 0
            yield row if len(row) >= width else row + [""] * (width - len(row))


def json_table(lines: Iterable[str], path: Path, text_column: str) -> Table:
    """Read an object a line, or one array. The first objects' fields are the columns."""
    flat = (_flattened(r if isinstance(r, dict) else {"text": r}) for r in _values(lines, path))
    first, records = peek(flat, _SAMPLE_ROWS)
    lone = len(first) == 1 and not isinstance(first[0].get(column_key(text_column)), str)
    if lone and any("." in k or isinstance(v, list) for k, v in first[0].items()):
        raise InputError(
            f"{path} is one JSON object that holds others. Give one object a line, or one array "
            "of objects, as pandas writes with orient='records'."
        )
    header = list(dict.fromkeys(key for record in first for key in record))

    def cells(chosen: Iterable[dict[str, Any]], columns: Sequence[int]) -> Iterator[Row]:
        return ([cell_text(record.get(header[at])) for at in columns] for record in chosen)

    return Table(header, list(cells(first, range(len(header)))), lambda at: cells(records, at))


def _values(lines: Iterable[str], path: Path) -> Iterator[Any]:
    decode = json.JSONDecoder(strict=False).decode
    numbered, started = enumerate(lines), False
    for number, line in numbered:
        if not line or line.isspace():
            continue
        whole, started = not started and line.lstrip().startswith("["), True
        if whole:
            parts, size = [line], len(line)
            for _, part in numbered:
                parts.append(part)
                limits.WHOLE_FILE.check(size := size + len(part) + 1, path)
            line = "\n".join(parts)
        try:
            yield from decode(line) if whole else [decode(line)]
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"Line {number + getattr(error, 'lineno', 1)} of {path} is not valid JSON "
                f"({getattr(error, 'msg', error)}). Give one object a line, or one array of them."
            ) from error


def _flattened(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Name a nested field by its path, as in `doc.text`."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and prefix.count(".") < 20:
            flat |= _flattened(value, f"{prefix}{key}.")
        else:
            flat[column_key(prefix + key)] = value
    return flat


def parquet_table(path: Path) -> Table:
    sample = _parquet_rows(path, None)
    header = list(next(sample))

    def select(columns: Sequence[int]) -> Iterator[Sequence[str]]:
        return itertools.islice(_parquet_rows(path, [header[at] for at in columns]), 1, None)

    return Table(header, peek(map(list, sample), 50)[0], select)


def _parquet_rows(path: Path, names: list[str] | None) -> Iterator[Sequence[str]]:
    """Yield the columns' names, and then their cells."""
    import pyarrow as pa
    import pyarrow.parquet

    try:
        packed = path.suffix.lower() in COMPRESSED_SUFFIXES
        with scratch_file() if packed else path.open("rb") as source:
            for block in byte_blocks(path) if packed else ():
                source.write(block)
            file = pyarrow.parquet.ParquetFile(source, buffer_size=2**20, pre_buffer=False)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            size, seen = sum(group.total_byte_size for group in groups), 0
            limits.check_unpacked(size, path.stat().st_size, path)
            rows = min(max(2**21 * file.metadata.num_rows // (size + 1), 1), 1024)
            every = pa.Table.from_batches([], file.schema_arrow).flatten().column_names
            yield names or every
            for batch in file.iter_batches(rows, columns=names, use_threads=False):
                limits.check_unpacked(seen := seen + batch.nbytes, path.stat().st_size, path)
                table = pa.Table.from_batches([batch]).flatten()
                columns = [table[name] for name in names] if names else table.columns
                yield from zip(*(map(cell_text, c.to_pylist()) for c in columns), strict=True)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}") from error


def folder_table(
    folder: Path, files: Iterable[Path], encoding: str | None, source: dict[str, Any]
) -> Table:
    """Make a row of each text file. Records the encodings and the skipped count in `source`."""
    every = sorted(path.relative_to(folder) for path in files)
    names = [n for n in every if format_suffix(n) in _TEXT_FILES and (folder / n).is_file()]
    if not names:
        raise InputError(f"{folder} holds no .txt or .md files. To read a table, name its file.")

    def rows() -> Iterator[Row]:
        yield ["file", "folder", "text"]
        encodings = set()
        for name in names:
            text, used = read_text(folder / name, encoding)
            limits.LINE_LENGTH.check(len(text), folder / name)
            encodings.add(used)
            yield [name.as_posix(), name.parent.as_posix(), text]
        source["encoding"] = ", ".join(sorted(encodings))
        source["other_files_skipped"] = len(every) - len(names)

    return row_table(rows())
