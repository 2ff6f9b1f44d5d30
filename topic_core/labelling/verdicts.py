"""A person's verdicts on some documents: which categories each one has."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from topic_core.arrays.sampling import sample_rows
from topic_core.categories.names import label_key, position_of
from topic_core.errors import InputError
from topic_core.reading.workbooks import cell_text

NONE = "none"
UNKNOWN = -1  # for a category that was added after the verdict was given
_DRAWING_SEED = 8128  # unlike the seeds with which people shuffle their own data
_LEAST_RANDOM = 10
_MOSTLY_CHECKED = 0.8


class Verdicts(NamedTuple):
    rows: Int[np.ndarray, "checked"]  # in order
    values: Int[np.ndarray, "checked category"]  # 1, 0 or `UNKNOWN`
    at_random: Bool[np.ndarray, "checked"]  # said to be part of a random sample

    @classmethod
    def empty(cls, categories: int) -> "Verdicts":
        return cls(np.zeros(0, np.int64), np.zeros((0, categories), np.int8), np.zeros(0, bool))

    def updated(self, newer: "Verdicts") -> "Verdicts":
        """Add verdicts. One on a row that had a verdict replaces it, and the row stays random."""
        rows, values, at_random = (np.concatenate(pair) for pair in zip(newer, self, strict=True))
        distinct, first = np.unique(rows, return_index=True)
        return Verdicts(distinct, values[first], np.isin(distinct, rows[at_random]))

    def renamed(self, old: Sequence[str], new: Sequence[str]) -> "Verdicts":
        """Carry the verdicts over to another list of names, of which they know only the old."""
        places = [position_of(name, old) for name in new]
        padded = np.pad(self.values, ((0, 0), (0, 1)), constant_values=UNKNOWN)
        return self._replace(values=padded[:, [-1 if at is None else at for at in places]])

    def random_sample(self, has_words: Bool[np.ndarray, "document"]) -> Bool[np.ndarray, "checked"]:
        """Mark the rows that were said to be random, or that were suggested as such.

        Random rows are suggested in `drawing_order`, so they are the start of that order for as
        far as it has been checked. A person may have skipped a few.
        """
        order = drawing_order(has_words)[: 2 * len(self.rows)]
        checked = np.isin(order, self.rows)
        enough = checked & (np.cumsum(checked) >= _MOSTLY_CHECKED * np.arange(1, len(order) + 1))
        drawn = order[: np.flatnonzero(enough).max(initial=-1) + 1]
        suggested = np.isin(self.rows, drawn if len(drawn) >= _LEAST_RANDOM else [])
        return (self.at_random | suggested) & has_words[self.rows]


def drawing_order(has_words: Bool[np.ndarray, "document"]) -> Int[np.ndarray, "row"]:
    """Return the documents with words in a random order, which no setting or seed changes."""
    return sample_rows(has_words, most_rows=len(has_words), seed=_DRAWING_SEED)


def parse_verdicts(cells: Mapping[int, Any], names: Sequence[str], at_random: bool) -> Verdicts:
    """Read each row's verdict: names joined by `|`, a list of names, `none`, or nothing."""
    places = {label_key(name): place for place, name in enumerate(names)}
    rows = sorted(row for row, cell in cells.items() if not is_unchecked(cell))
    values = np.zeros((len(rows), len(names)), np.int8)
    for verdict, row in zip(values, rows, strict=True):
        verdict[_categories(cells[row], places, f"The verdict on row {row}", names)] = 1
    # A person who writes only names has not looked at the unnamed topics beside them.
    unnamed = np.array([name == str(place) for place, name in enumerate(names)])
    if not unnamed.all() and not values[:, unnamed].any():
        values[:, unnamed] = UNKNOWN
    return Verdicts(np.array(rows, np.int64), values, np.full(len(rows), at_random))


def is_unchecked(cell: Any) -> bool:
    return (
        not cell.strip() if isinstance(cell, str) else cell is None or str(cell) in ("nan", "<NA>")
    )


def _categories(
    cell: Any, places: Mapping[str, int], subject: str, names: Sequence[str]
) -> list[int]:
    def place(name: str) -> int | None:
        number, colon, _ = name.partition(":")  # a numbered topic's title is `3: term, term`
        is_title = colon and number.strip().isdecimal()
        return places.get(label_key(number if is_title else name))

    if isinstance(cell, list | tuple | set | frozenset | np.ndarray):
        parts = list(map(cell_text, cell))
    else:
        text = cell_text(cell)
        parts = [text] if label_key(text) in places else text.split("|")
        # People also write commas between names, and a name may hold one.
        parts = [
            p
            for part in parts
            for p in (re.split(r"[;,\n]", part) if place(part) is None else [part])
        ]
    parts = [part.strip() for part in parts if part.strip()] or [cell] * isinstance(cell, str)
    if [label_key(part) for part in parts] == [NONE] and NONE not in places:
        return []
    for part in parts:
        if place(part) is None:
            listed = textwrap.shorten(", ".join(names), 400, placeholder=" ...")
            raise InputError(
                f"{subject} names no category: {part[:80]!r}. Write some of these, joined by |, or "
                f"'{NONE}' alone: {listed}."
            )
    return [at for at in map(place, parts) if at is not None]
