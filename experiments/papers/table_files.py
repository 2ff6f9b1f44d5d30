"""A table as Markdown and as CSV."""

import numbers
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from experiments.cli.csv_files import write_table
from experiments.papers.table import Table
from topic_core.storage.output_folder import check_writable, staged_folder

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def markdown(table: Table) -> str:
    columns = table.columns
    lines = [
        [_text(name) for name in columns],
        ["---:" if any(map(_is_number, cells)) else "---" for cells in columns.values()],
        *([_cell(row.get(name), table.decimals) for name in columns] for row in table.rows),
    ]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    notes = "\n".join(f"- {_text(note)}" for note in table.notes)
    return "\n\n".join(filter(None, [f"**{_text(table.title)}**", grid, notes])) + "\n"


def check_folder(folder: Path, name: str) -> None:
    """Fail before the long work if the files could not be written, or would replace a user's."""
    taken = [path.name for end in ("md", "csv") for path in folder.glob(f"{name}-*.{end}")]
    check_writable(folder, name, [f"{name}.md", f"{name}.csv", *taken])


def write_tables(folder: Path, name: str, tables: Sequence[Table]) -> None:
    """Replace this table's earlier files. Those of other tables and of runs stay."""
    with staged_folder(folder, name) as stage:
        for table in tables:
            stem = f"{name}-{table.suffix}" if table.suffix else name
            (stage / f"{stem}.md").write_text(markdown(table), encoding="utf-8", errors="replace")
            write_table(stage / f"{stem}.csv", table.columns)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _cell(value: Any, decimals: int) -> str:
    if not _is_number(value):
        return "" if value is None else _text(value)
    return f"{value:,}" if isinstance(value, numbers.Integral) else f"{value:z.{decimals}f}"


def _text(value: Any) -> str:
    """Keep a user's term or name from being read as markup."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))
