"""Seconds and memory from a text file to a `Corpus`, as the file grows."""

import multiprocessing
import os
import statistics
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from experiments.benchmarks import BenchmarkOptions, time_command
from experiments.benchmarks.resampling import write_resampled
from experiments.inputs import Inputs
from experiments.options import FileOptions, RunOptions
from topic_core import Timer
from topic_core.text.cache import FOLDER_VARIABLE

_SIZES = (10**6, 10**7, 10**8)
_DOCUMENT_WORDS = 100
_SCRIPT = f"""import os, sys, topic_core
os.environ["{FOLDER_VARIABLE}"] = sys.argv[2]
topic_core.build_corpus(topic_core.read_documents(sys.argv[1]).texts)"""


def run(options: BenchmarkOptions) -> Iterator[dict[str, Any]]:
    files = FileOptions(corpus=options.corpus, text_column=options.text_column, progress=False)
    source = Inputs(files, RunOptions(dataset="sotu"), Timer()).documents.texts
    for words in _SIZES:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "texts.txt")
            # In another process, because a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                pool.submit(write_resampled, source, path, words, words // _DOCUMENT_WORDS).result()
            command = [sys.executable, "-c", _SCRIPT, os.fspath(path)]
            caches = (f"{folder}/cache{number}" for number in range(options.repeats))
            seconds, peaks = zip(*(time_command([*command, own]) for own in caches), strict=True)
            yield {
                "corpus": f"{words:,} words",
                "seconds": statistics.median(seconds),
                "peak_gigabytes": max(peaks),
                "seconds_again": time_command([*command, f"{folder}/cache0"])[0],
            }
