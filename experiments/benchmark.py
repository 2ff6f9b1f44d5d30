"""Time this library beside its peers, on the same input.

python -m experiments.benchmark
python -m experiments.benchmark --suite=features,loops --words=1e4,1e6
python -m experiments.benchmark --corpus=docs.csv --categories=oil,gold --authors_binary=./cate
"""

import importlib
import json
import os
from collections.abc import Sequence

from experiments.benchmarks import SUITES, BenchmarkOptions
from experiments.cli.entry_point import run_command
from experiments.cli.flags import parse_flags, take_settings
from experiments.cli.outputs import environment
from topic_core import InputError
from topic_core.paths import user_path


def main(arguments: Sequence[str]) -> None:
    values = parse_flags(arguments, __doc__, {"Flags": BenchmarkOptions()})
    options = BenchmarkOptions(**take_settings(values, BenchmarkOptions))
    tables: dict[str, list[dict]] = {name.strip(): [] for name in options.suite.split(",")}
    for unknown in set(tables) - set(SUITES):
        raise InputError(f"There is no suite {unknown!r}. Choose from {', '.join(SUITES)}.")
    if {"cate", "features"} & set(tables) and options.corpus and not options.categories:
        raise InputError("Give --categories for the corpus.")
    if options.output and not user_path(options.output).parent.is_dir():
        raise InputError(f"The folder of {options.output} does not exist.")
    os.environ["CATE_JAX_TEXT_CACHE"] = "off"  # or a repeat would time the cache
    for name, rows in tables.items():
        print(f"{name}:")
        for row in importlib.import_module(f"experiments.benchmarks.{name}").run(options):
            rows.append(row)
            (_, title), *cells = ((k, v) for k, v in row.items() if k != "stages")
            shown = (f"{k} {v:.2f}" if isinstance(v, float) else f"{k} {v}" for k, v in cells)
            print(f"  {title:36} {', '.join(shown).replace('_', ' ')}", flush=True)
    if options.output:
        user_path(options.output).write_text(json.dumps(tables | environment(), indent=2) + "\n")


if __name__ == "__main__":
    run_command(main)
