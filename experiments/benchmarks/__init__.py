"""Suites of `experiments.benchmark`.

A suite is a module with `run(options: BenchmarkOptions) -> Iterable[dict]`. Each dict is a row of
its table, in which a missing peer shows as `{"program": ..., "skipped": reason}`.
"""

import dataclasses
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from typing import Any

from experiments.cli.inputs import Inputs
from experiments.cli.options import FileOptions, RunOptions
from experiments.configs import read_config
from topic_core import Timer
from topic_core.errors import InputError
from topic_core.settings import check_settings, setting

SUITES = ("cate", "encoder", "seanmf", "seanmfscale", "features", "loops")


@dataclasses.dataclass(frozen=True)
class BenchmarkOptions:
    """What to time."""

    suite: str = setting("cate,seanmf", f"Suites to run, with commas between: {', '.join(SUITES)}.")
    corpus: str = setting("", "Corpus to time; the demo's unless given.")
    text_column: str = setting("", "Column that holds the text, where it is not named 'text'.")
    categories: str = setting("", "Category names for the corpus, as for experiments.run.")
    num_topics: int = setting(50, "Number of SeaNMF topics.", minimum=1)
    words: str = setting("1e4,1e6,1e8", "Sizes to which `features` resamples the corpus.")
    authors_binary: str = setting("", "Path of the CatE authors' compiled program.")
    authors_seanmf: str = setting("", "Folder of the SeaNMF authors' code and data.")
    repeats: int = setting(1, "Runs of each program; the median is shown.", minimum=1)
    output: str = setting("", "JSON file to write the rows to.")

    def __post_init__(self) -> None:
        check_settings(self)
        self.word_counts()

    def word_counts(self) -> list[int]:
        try:
            return [max(round(float(size)), 1) for size in self.words.split(",")]
        except (ValueError, OverflowError) as error:
            raise InputError("Give --words as numbers with commas between: 1e4,1e6.") from error

    def inputs(self) -> Inputs:
        """The corpus and the names. Without --corpus, they are the demo's."""
        demo = "" if self.corpus else ",".join(read_config("sotu_topics")["categories"])
        files = FileOptions(corpus=self.corpus, text_column=self.text_column, progress=False)
        return Inputs(
            files, RunOptions(dataset="sotu", categories=self.categories or demo), Timer()
        )

    def run_command(self, output: str) -> list[str]:
        """The whole CatE command on those inputs."""
        flags = {"config": "cate" if self.corpus else "sotu_topics", "output": output}
        flags |= {"corpus": self.corpus, "text_column": self.text_column}
        flags["categories"] = self.inputs().run.categories
        return [sys.executable, "-m", "experiments.run", *(f"--{k}={v}" for k, v in flags.items())]


def time_command(command: Sequence[str], cache: str = "") -> tuple[float, float]:
    """Return a program's seconds and peak gigabytes, with nothing cached but what is in `cache`."""
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile() as log:
        folders = {"JAX_COMPILATION_CACHE_DIR": "compiled", "CATE_JAX_TEXT_CACHE": "text"}
        environment = os.environ | {k: f"{cache or empty}/{name}" for k, name in folders.items()}
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            raise InputError(f"{command[0]} failed: {log.read()[-500:].decode(errors='replace')}")
    return seconds, peak_gigabytes(usage)


def time_repeats(command: Sequence[str], repeats: int) -> dict[str, float]:
    seconds, memory = zip(*(time_command(command) for _ in range(repeats)), strict=True)
    spread = {"fastest": min(seconds), "slowest": max(seconds)} if repeats > 1 else {}
    return {"seconds": statistics.median(seconds), **spread, "peak_GB": max(memory)}


def peak_gigabytes(usage: Any) -> float:
    return usage.ru_maxrss * (1 if os.uname().sysname == "Darwin" else 1024) / 1e9
