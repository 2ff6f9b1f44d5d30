"""Lists of names as people type them, paste them, or save them from a spreadsheet."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from topic_core import limits
from topic_core.errors import InputError
from topic_core.reading.csv_parser import csv
from topic_core.reading.files import format_suffix, read_text, split_lines
from topic_core.reading.headers import Row, column_key
from topic_core.reading.workbooks import WORKBOOK_SUFFIXES, read_sheets

_FULL_WIDTH = str.maketrans("\uff0c\u3001\uff1b\uff1a\uff5c\u060c", ",,;:|,")
_QUOTE = "[\"'`*\u2018\u2019\u201c\u201d\u201e\u00ab\u00bb\u300c\u300d]"
_QUOTED = re.compile(
    rf"{_QUOTE}{{1,3}}((?:(?!{_QUOTE}).|(?<=\w){_QUOTE}(?=\w))*+){_QUOTE}{{1,3}}", re.S
)
_ENTRY = re.compile(r'\s*["\u201c][^"\u201c\u201d]*["\u201d]\s*(?=[,;]|$)|[^,;]+')
_BULLET = re.compile(r"^\s*(?:[-*+\u2013\u2014]\s|[\u2022\u00b7\u25aa\u25cf\u25e6\u2023\uf0b7])\s*")
_NUMBER = re.compile(r"\s*\(?\d{1,4}(?:[.)\uff0e\uff09](?!\d)|[,;\t]|\s-\s)\s*(?=\S)")
_UNDERLINE = re.compile(r"[-=]{3,}")
_NAME_HEADER = re.compile(
    r"(categor(y|ies)|(label|topic|theme)s?)?|((category|class|label|topic)[ _]?)?names?"
)
_SEED_HEADER = re.compile(
    r"(\w+[ _])?(seed|key ?word|term|word|synonym|alias|example)(e?s)?[ _]?\d*$"
)
_NOTE_HEADER = re.compile(r"(id|comment|note|(\w+[ _])?(definition|description))s?$")
_DESCRIPTION_HEADER = re.compile(r"(\w+[ _])?(definition|description)s?$")
_ADVICE = (
    "Give one category a line, with any extra seeds after a colon ('britain: london | pound "
    "sterling'), or a table with the header 'category,seeds'."
)


class Entry(NamedTuple):
    terms: list[str]  # the name, and then its seeds
    description: str = ""


def split_list(typed: str) -> list[str]:
    """Split at line ends, or if there are none at commas outside quotes."""
    typed = typed.strip(" ").translate(_FULL_WIDTH)
    return split_lines(typed) if "\n" in typed else _ENTRY.findall(typed)


def without_list_marks(entries: Sequence[str]) -> list[str]:
    """Remove bullets, and numbers if every entry has one: `1. FC Köln` among others is a name."""
    entries = [_BULLET.sub("", entry).translate(_FULL_WIDTH) for entry in entries]
    if len(entries) > 1 and all(map(_NUMBER.match, entries)):
        return [_NUMBER.sub("", entry, count=1) for entry in entries]
    return entries


def split_entry(entry: str) -> list[str]:
    """Return the name and then the seeds of `name: seed | seed`."""
    name, _, rest = _unquoted(entry).partition(":")
    return [_unquoted(name), *_seeds(rest)]


def _seeds(typed: str) -> list[str]:
    return list(filter(None, map(_unquoted, re.split(r"[|,;\t\n]", typed.translate(_FULL_WIDTH)))))


def _unquoted(typed: str) -> str:
    quoted = _QUOTED.fullmatch(typed.strip())
    return (quoted[1] if quoted else typed).strip()


def read_lines(path: Path) -> list[str]:
    """Return a list file's lines, without comments or the fences of a block pasted from a page."""
    lines = split_lines(read_text(path)[0])
    return [line for line in lines if not line.lstrip().startswith(("#", "```"))]


def read_entries(path: Path) -> list[Entry]:
    """Return the categories of a list or a table."""
    if format_suffix(path) in WORKBOOK_SUFFIXES:
        sheets = list(read_sheets(path).values())
        sheets = [rows for rows in sheets if _header_row(rows) is not None] or sheets
        if len(sheets) > 1:
            raise InputError(f"{path} has several sheets. Save the one with the names by itself.")
        rows = sheets[0] if sheets else []
        rows = [row for row in rows if not row[0].startswith("#") or row[0] == "#"]
        lines = ["\t".join(filter(str.strip, row)) for row in rows]
    else:
        lines = [line.translate(_FULL_WIDTH) for line in read_lines(path)]
        rows = _table_rows(lines)
    limits.CATEGORIES.check(sum(bool(line.strip(" \t,;")) for line in lines) - 1, path)
    at = _header_row(rows)
    if at is not None and sum(map(bool, rows[at])) > 1:
        return _table_entries(rows[at], rows[at + 1 :], path)

    lines = [line.strip().strip(" \t,;") if _unquoted(line) else "" for line in lines]
    at = _header_row([split_entry(line) for line in lines], 2)
    lines = _without_title(list(filter(None, lines if at is None else lines[at + 1 :])))
    if len(lines) == 1 and re.match(r"[^:]*[,;\t]", lines[0]):
        lines = [entry for entry in split_list(lines[0].replace("\t", ",")) if entry.strip()]
    lines = without_list_marks(lines)
    for line in lines:
        name = line.partition(":")[0]
        if len(split_list(name.replace("\t", ","))) > 1:
            raise InputError(f"{path} has the line {line[:80]!r}. {_ADVICE}")
    return [Entry(split_entry(line)) for line in lines]


def _without_title(lines: list[str]) -> list[str]:
    """A first line is a title if it is underlined, ends in a colon, or alone has no list mark."""
    first, *others = lines or [""]
    if others and _UNDERLINE.fullmatch(others[0]):
        return others[1:]
    marked = [bool(_BULLET.match(line) or _NUMBER.match(line)) for line in lines]
    above_marks = len(others) > 1 and all(marked[1:]) and ":" not in first.rstrip(":")
    # In "oil:" above "grain: wheat", the colon only shows that the name has no seeds.
    introduces = others and first.endswith(":") and "".join(lines).count(":") == 1
    return others if (above_marks or introduces) and not marked[0] else lines


def _table_rows(lines: list[str]) -> list[Row]:
    """Parse a file that has a header of several columns. Rows may have any number of seeds."""
    for delimiter in ",;\t":
        try:
            rows = list(
                csv.reader([f"{x}\n" for x in lines], delimiter=delimiter, skipinitialspace=True)
            )
        except csv.Error:
            continue
        if (at := _header_row(rows)) is not None and sum(map(bool, rows[at])) > 1:
            return rows
    return []


def _is_name_header(cell: str) -> bool:
    return bool(cell.strip() and _NAME_HEADER.fullmatch(column_key(cell)))


def _header_row(rows: Sequence[Row], within: int = 10) -> int | None:
    """Find the row that names the column of names, with rows below it and at most a title above."""
    filled = [at for at, row in enumerate(rows) if any(map(str.strip, row))]
    for place, at in enumerate(filled[:-1][:within]):
        if any(map(_is_name_header, rows[at])):
            has_seeds = any(_SEED_HEADER.match(column_key(cell)) for cell in rows[at])
            has_notes = any(_NOTE_HEADER.match(column_key(cell)) for cell in rows[at])
            alone = sum(bool(cell.strip()) for cell in rows[at]) == 1
            under_title = place == 1 and at > filled[0] + 1 and filled[2] == at + 1
            if has_seeds or has_notes or (alone and (place == 0 or under_title)):
                return at
    return None


def _table_entries(header: Row, body: Sequence[Row], path: Path) -> list[Entry]:
    keys = list(map(column_key, header))
    name = next(at for at, cell in enumerate(header) if _is_name_header(cell))
    seeds = [at for at, key in enumerate(keys) if _SEED_HEADER.match(key)]
    described = [at for at, key in enumerate(keys) if _DESCRIPTION_HEADER.match(key)]
    last = max(at for at, key in enumerate(keys) if key)
    entries = []
    for row in filter(lambda row: any(map(str.strip, row)), body):
        further = row[last + 1 :]
        if not "".join(row[name : name + 1]).strip() or (any(further) and last not in seeds):
            raise InputError(f"{path} has the row {row[:9]}, which does not fit its header.")
        cells = [row[at] for at in seeds if at < len(row)] + further
        typed = split_entry(*without_list_marks([row[name]]))
        description = " ".join(row[at] for at in described if at < len(row))
        entries.append(
            Entry(typed + [seed for cell in cells for seed in _seeds(cell)], description)
        )
    return entries
