"""A table of a paper, and the modules that make them.

`--table=cate_terms` runs `papers/cate/tables/terms.py`. Such a module imports quickly. Its
docstring's first line describes it in `--help`, and it has:

- `OPTIONS`: a dict from a title to the default instance of a dataclass whose fields are flags.
- `run(*options) -> Iterable[Table]`, which gets those dataclasses, filled in and in that order.
"""

import dataclasses
import importlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

TABLES = tuple(
    f"{file.parents[1].name}_{file.stem}"
    for file in sorted(Path(__file__).parent.glob("*/tables/[!_]*.py"))
)


@dataclasses.dataclass(frozen=True)
class Table:
    """Rows map column names to cells. A cell that is absent or `None` is left empty."""

    title: str
    rows: Sequence[Mapping[str, Any]]
    notes: Sequence[str] = ()  # plain text, shown under the Markdown table
    suffix: str = ""  # ends the files' names, where a module gives several tables
    decimals: int = 3  # in Markdown

    @property
    def columns(self) -> dict[str, list[Any]]:
        names = dict.fromkeys(name for row in self.rows for name in row)
        return {name: [row.get(name) for row in self.rows] for name in names}


def with_last(rows: Sequence[Mapping[str, Any]], *last: str) -> list[dict[str, Any]]:
    """Put these columns at the right, where they occur, whichever row has them first."""
    names = dict.fromkeys(name for row in rows for name in row)
    order = [name for name in names if name not in last] + [name for name in last if name in names]
    return [{name: row.get(name) for name in order} for row in rows]


def load_table(name: str) -> ModuleType:
    paper, _, table = name.partition("_")
    return importlib.import_module(f"{__package__}.{paper}.tables.{table}")
