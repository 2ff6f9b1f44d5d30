"""The papers' tables: one module for each, named `cate_*` or `dml_*` after its paper.

A table module imports quickly. Its docstring's first line describes it in `--help`, and it has:

- `OPTIONS`: a dict from a title to the default instance of a dataclass whose fields are flags.
- `run(*options) -> Iterable[Table]`, which gets those dataclasses, filled in and in that order.

Other modules here hold what several tables share.
"""

import dataclasses
import importlib
import pkgutil
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any

TABLES = tuple(
    module.name
    for module in pkgutil.iter_modules(__path__)
    if module.name.startswith(("cate_", "dml_"))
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
    return importlib.import_module(f"{__name__}.{name}")
