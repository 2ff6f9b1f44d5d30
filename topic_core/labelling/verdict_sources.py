"""Find the row that each verdict is about: in a file, a table, a mapping or a column."""

import difflib
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from topic_core.categories.names import label_key
from topic_core.columns import cell_at, check_column
from topic_core.errors import InputError
from topic_core.labelling.verdicts import NONE, Verdicts, is_unchecked, parse_verdicts
from topic_core.paths import user_path
from topic_core.reading.documents import read_file
from topic_core.reading.headers import column_key
from topic_core.reading.workbooks import cell_text

Checked: TypeAlias = str | os.PathLike[str] | Mapping[Any, Any] | Iterable[Any]
TextOf: TypeAlias = Callable[[int], str | None]

_COLUMN = "categories"
_KEYS = ("row", "id")
_OPENING, _LEAST_ALIKE = 60, 0.7  # letters, and the share of them that two copies have in common


def verdict_cells(
    checked: Any, documents: int, ids: Sequence[Any] | None = None, text: TextOf | None = None
) -> dict[int, Any]:
    """Return each checked row's verdict as it was written.

    `ids` are what the documents are called: a pandas index, or a column of the corpus. `text`
    gives a row's text, which a table that quotes it must agree with.
    """
    if isinstance(checked, str | os.PathLike):
        cells = _from_table(_read_table(user_path(checked)), documents, ids, text, str(checked))
    elif hasattr(checked, "columns"):
        table = {column_key(str(name)): checked[name].tolist() for name in checked.columns}
        cells = _from_table(table, documents, ids, text, "The table of verdicts")
    elif (
        hasattr(checked, "iloc")
        and ids is not None
        and checked.index.tolist() == np.asarray(ids).tolist()
    ):
        cells = dict(enumerate(checked))
    elif hasattr(checked, "items") and (
        ids is not None or len(checked) != documents or isinstance(checked, Mapping)
    ):
        given = [(key, cell) for key, cell in checked.items() if not is_unchecked(cell)]
        keys = [key for key, _ in given]
        rows = _by_number(keys, documents) if ids is None else _by_id(keys, ids)
        cells = _once_each(rows, [cell for _, cell in given])
    else:
        check_column("verdicts in checked", checked, documents)
        cells = dict(enumerate(checked))
    cells = {row: cell for row, cell in cells.items() if not is_unchecked(cell)}
    if not cells:
        raise InputError(f"No row is checked. Give some rows their {_COLUMN}, or '{NONE}'.")
    return cells


def _read_table(path: Path) -> dict[str, Sequence[str]]:
    read = read_file(path, _COLUMN, (), None, optional=(*_KEYS, "text", "in_scope"))
    return {_COLUMN: read.texts, **read.columns}


def _from_table(
    table: Mapping[str, Sequence[Any]],
    documents: int,
    ids: Sequence[Any] | None,
    text: TextOf | None,
    subject: str,
) -> dict[int, Any]:
    """Where a table has both `row` and `id`, they must agree, as it may be of another file."""
    if _COLUMN not in table or not table.keys() & set(_KEYS):
        raise InputError(f"{subject} needs the columns 'row' or 'id', and '{_COLUMN}'.")
    if "in_scope" in table:
        raise InputError(
            f"{subject} has the column 'in_scope', so it holds a model's own labels. Copy only the "
            f"rows that a person checked, with the columns 'row' and '{_COLUMN}'."
        )
    if "row" not in table and ids is None:
        raise InputError(f"{subject} goes by 'id', but the corpus has no ids. Give --id_column.")
    filled = [at for at, cell in enumerate(table[_COLUMN]) if not is_unchecked(cell)]
    keys = {name: [table[name][at] for at in filled] for name in _KEYS if name in table}
    rows = _by_number(keys["row"], documents) if "row" in keys else _by_id(keys["id"], ids)
    if text and "text" in table:
        _require_same_texts(rows, [table["text"][at] for at in filled], text, subject)
    # A pandas column that has no ids is numbered by its rows.
    if "id" in keys and ids is not None and type(ids).__name__ != "RangeIndex":
        for row, key in zip(rows, keys["id"], strict=True):
            if not is_unchecked(key) and _id_key(key) != (actual := _id_key(cell_at(ids, row))):
                raise InputError(
                    f"{subject} gives row {row} the id {key!r}, but the corpus has {actual!r} "
                    "there. Leave out the column 'row' if the corpus is in another order."
                )
    return _once_each(rows, [table[_COLUMN][at] for at in filled])


def _require_same_texts(
    rows: Sequence[int], quotes: Sequence[Any], text: TextOf, subject: str
) -> None:
    """A few may differ, as a spreadsheet or a person may have changed them."""

    def opening(written: Any) -> str:
        return "".join(filter(str.isalpha, cell_text(written)[:1000].casefold()))[:_OPENING]

    quoted = [(row, quote) for row, quote in zip(rows, quotes, strict=True) if opening(quote)][:100]
    other = [
        (row, quote)
        for row, quote in quoted
        if difflib.SequenceMatcher(None, opening(quote), opening(text(row))).ratio() < _LEAST_ALIKE
    ]
    if 2 * len(other) > len(quoted):
        row, quote = other[0]
        raise InputError(
            f"{subject} is about other texts. It quotes row {row} as {quote[:50]!r}, but the "
            f"corpus has {cell_text(text(row))[:50]!r} there."
        )


def _by_number(keys: Sequence[Any], documents: int) -> list[int]:
    numbers = [cell_text(key).strip().removesuffix(".0") for key in keys]
    for number in numbers:
        if not number.isdecimal() or len(number) > 18 or int(number) >= documents:
            raise InputError(
                f"A verdict is on row {number[:40]!r}, but the corpus's rows are numbered from 0 "
                f"to {documents - 1}, as in documents.csv."
            )
    return list(map(int, numbers))


def _by_id(keys: Sequence[Any], ids: Any) -> list[int]:
    wanted: dict[str, list[int]] = {_id_key(key): [] for key in keys}
    for row, name in enumerate(map(_id_key, ids)):
        if name in wanted:
            wanted[name].append(row)
    for name, rows in wanted.items():
        if len(rows) != 1:
            problem = f"{len(rows)} documents have. Go by 'row'" if rows else "is not in the corpus"
            raise InputError(f"A verdict is on the id {name[:80]!r}, which {problem}.")
    return [wanted[_id_key(key)][0] for key in keys]


def _id_key(name: Any) -> str:
    """Our CSV files put an apostrophe before an id that a spreadsheet would take for a formula."""
    return re.sub(r"^'(?=[-+=@])", "", cell_text(name).strip())


def _once_each(rows: Sequence[int], verdicts: Sequence[Any]) -> dict[int, Any]:
    cells: dict[int, Any] = {}
    for row, verdict in zip(rows, verdicts, strict=True):
        if label_key(cells.setdefault(row, verdict)) != label_key(verdict):
            raise InputError(
                f"Row {row} has two verdicts, {cells[row]!r} and {verdict!r}. Keep one."
            )
    return cells


def read_verdicts(
    checked: Checked | None,
    at_random: bool,
    names: Sequence[str],
    documents: int,
    ids: Any = None,
    text: TextOf | None = None,
) -> Verdicts:
    """Return the verdicts that a user gave as `checked=`, if any."""
    if checked is None:
        if at_random:
            raise InputError("checked_at_random says how the checked rows were drawn. Give some.")
        return Verdicts.empty(len(names))
    return parse_verdicts(verdict_cells(checked, documents, ids, text), names, at_random)
