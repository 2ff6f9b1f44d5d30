"""Make one of the papers' tables, as Markdown and CSV, with the paper's figures beside ours.

    python -m experiments.tables --table=NAME [--config=NAME_OR_FILE] [--output=DIR]

`--table=NAME --help` lists that table's flags. A flag overrides the config's setting.
"""

import dataclasses
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from experiments.cli.entry_point import run_command
from experiments.cli.flags import parse_flags, take_settings
from experiments.cli.jobs import load_jobs
from experiments.cli.options import FileOptions, RunOptions
from experiments.configs import read_config
from experiments.papers.table import TABLES, load_table
from topic_core import InputError, TextSettings, setting
from topic_core.paths import user_path


@dataclasses.dataclass(frozen=True)
class _Choice:
    table: str = setting("", "Which table to make.")
    config: str = setting("", "A config of experiments.run, by name or as a TOML file.")
    output: str = setting("", "Folder for the files; results/tables/<config> unless given.")


def main(arguments: Sequence[str]) -> None:
    name = _table_name(arguments)
    if name not in TABLES:
        listed = "\n".join(f"  {table:20} {_summary(table)}" for table in TABLES)
        if {"--help", "-h"} & set(arguments):
            print(__doc__, "Tables:", listed, sep="\n")
            return
        problem = f"There is no table {name!r}." if name else "Give --table=NAME."
        raise InputError(f"{problem} The tables are:\n{listed}")
    module = load_table(name)
    given = parse_flags(arguments, module.__doc__ or "", {"Table": _Choice(), **module.OPTIONS})
    choice = _Choice(**take_settings(given, _Choice))
    values = (read_config(choice.config) if choice.config else {}) | given
    options = [
        dataclasses.replace(group, **take_settings(values, group))
        for group in module.OPTIONS.values()
    ]
    if unknown := set(values) - _settings_of_runs():
        raise InputError(f"{name} has no setting {', '.join(sorted(unknown))}. See its --help.")
    folder = user_path(choice.output or Path("results/tables", Path(choice.config).stem))

    from experiments.papers.table_files import check_folder, markdown, write_tables

    check_folder(folder, name)
    tables = list(module.run(*options))
    try:
        write_tables(folder, name, tables)
    finally:  # even on a full disk, the user gets the figures
        print("\n".join(map(markdown, tables)), end="", flush=True)
    print(f"Wrote {name} in {folder}", file=sys.stderr)


def _table_name(arguments: Sequence[str]) -> str:
    """The table decides which other flags exist, so it is read first."""
    words = [word for argument in arguments for word in argument.split("=", 1)]
    return words[words.index("--table") + 1] if "--table" in words[:-1] else ""


def _summary(table: str) -> str:
    return (load_table(table).__doc__ or "").partition("\n")[0]


def _settings_of_runs() -> set[str]:
    """A config also serves experiments.run, so it may hold settings that a table has no use for."""
    groups: Iterable[Any] = (g for job in load_jobs().values() for g in (job.CONFIG, job.OPTIONS))
    return {
        field.name
        for group in (FileOptions, RunOptions, TextSettings, *groups)
        for field in dataclasses.fields(group)
    } - {"paper", "pretrained"}  # to pass over these would change the figures unseen


if __name__ == "__main__":
    run_command(main)
