"""Every feature, through the commands and through Python, on a corpus resampled to each size."""

import json
import multiprocessing
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from experiments.benchmarks import BenchmarkOptions, time_command

_DOCUMENT_WORDS = 100
_MOST_REPEATED_WORDS = 10**6  # past this, starting up and compiling are lost in the rest


def run(options: BenchmarkOptions) -> Iterator[dict[str, Any]]:
    for words in options.word_counts():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            # In another process, because a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                names = pool.submit(_write_corpus, options, folder / "texts.txt", words).result()
            again = words <= _MOST_REPEATED_WORDS
            rows = [_commands(folder, names, options.num_topics, again)]
            rows.append(_calls(folder, names, options.num_topics, fits=again))
            yield from ({"feature": r.pop("feature"), "words": words, **r} for o in rows for r in o)


def _write_corpus(options: BenchmarkOptions, path: Path, words: int) -> list[str]:
    """Return the category names that the corpus is large enough to hold."""
    from experiments.benchmarks.resampling import write_resampled

    inputs = options.inputs()
    write_resampled(inputs.documents.texts, path, words, max(words // _DOCUMENT_WORDS, 1))
    with path.open(encoding="utf-8") as file:
        start = f" {' '.join(file.read(10**7).lower().split())} "
    return [
        category.name for category in inputs.categories if f" {category.name.lower()} " in start
    ]


def _commands(folder: Path, names: list[str], topics: int, again: bool) -> Iterator[dict[str, Any]]:
    corpus, short = f"--corpus={folder / 'texts.txt'}", [f"--num_topics={topics}"]
    models = {kind: f"--model={folder / kind / 'model'}" for kind in ("cate", "seanmf")}
    commands = {
        "cate": ["run", "--config=cate", corpus, f"--categories={','.join(names)}"],
        "cate, new names": ["ask", models["cate"], f"--categories={','.join(names[::2])}"],
        "cate, new documents": ["apply", models["cate"], corpus],
        "seanmf": ["run", "--config=seanmf", corpus, *short],
        "seanmf, new documents": ["apply", models["seanmf"], corpus],
        "dml_seanmf": ["run", "--config=dml_seanmf", corpus, *short],
    }
    for title, (program, *flags) in commands.items():
        output = folder / title
        command = [sys.executable, "-m", f"experiments.{program}", *flags, f"--output={output}"]
        with tempfile.TemporaryDirectory() as cache:
            seconds, peak = time_command(command, cache)
            stages = json.loads((output / "metrics.json").read_bytes())["seconds"]
            row = {"feature": f"{program}: {title}", "seconds": seconds, "peak_GB": peak}
            row |= {"seconds_again": time_command(command, cache)[0]} if again else {}
        yield row | {"stages": stages}


def _calls(folder: Path, names: list[str], topics: int, fits: bool) -> Iterator[dict[str, Any]]:
    arguments = [str(folder), ",".join(names), str(topics if fits else 0)]
    time_command([sys.executable, "-m", "experiments.benchmarks.calls", *arguments])
    yield from json.loads((folder / "calls.json").read_bytes())
