"""Suites of `experiments.benchmark`.

A suite is a module with `run(options: BenchmarkOptions) -> Iterable[dict]`. Each dict is a row of
its table, in which a missing peer shows as `{"program": ..., "skipped": reason}`.
"""

import dataclasses
import os
import pkgutil
import subprocess
import tempfile
import time
from collections.abc import Sequence

from topic_core.errors import InputError
from topic_core.settings import check_settings, setting


def suite_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if "_" not in module.name]


@dataclasses.dataclass(frozen=True)
class BenchmarkOptions:
    """What to time."""

    suite: str = setting(
        "cate,seanmf", f"Suites to run, with commas between: {', '.join(suite_names())}."
    )
    corpus: str = setting("", "Corpus to time; the demo's unless given.")
    text_column: str = setting("", "Column that holds the text, where it is not named 'text'.")
    categories: str = setting("", "Category names for the corpus, as for experiments.run.")
    num_topics: int = setting(50, "Number of SeaNMF topics.", minimum=1)
    authors_binary: str = setting("", "Path of the CatE authors' compiled program.")
    authors_seanmf: str = setting("", "Folder of the SeaNMF authors' code and data.")
    repeats: int = setting(1, "Runs of each program; the median is shown.", minimum=1)
    output: str = setting("", "JSON file to write the rows to.")

    def __post_init__(self) -> None:
        check_settings(self)


def time_command(command: Sequence[str]) -> tuple[float, float]:
    """Run a program with no compiled code cached. Return its seconds and its peak gigabytes."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile() as log:
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": cache}
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            raise InputError(f"{command[0]} failed: {log.read()[-500:].decode(errors='replace')}")
    return seconds, usage.ru_maxrss * (1 if os.uname().sysname == "Darwin" else 1024) / 1e9
