"""The SeaNMF command on a tenth and on all of a large corpus. It takes a few minutes.

Without --corpus, that is a million generated texts over 50,000 terms.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from experiments.benchmarks import BenchmarkOptions
from experiments.benchmarks.seanmf import time_run


def run(options: BenchmarkOptions) -> Iterator[dict[str, Any]]:
    texts = options.inputs().documents.texts if options.corpus else generate_texts(10**6, 50_000)
    for size in (len(texts) // 10, len(texts)):
        with tempfile.TemporaryDirectory() as scratch:
            times = time_run(texts[:size], options.num_topics, Path(scratch), options.repeats)
            metrics = json.loads(Path(scratch, "out", "metrics.json").read_text(encoding="utf-8"))
        sizes = {name: metrics[name] for name in ("terms", "non_zeros", "iterations")}
        solving = metrics["seconds"]["start"] + metrics["seconds"]["train"]
        yield {"program": f"seanmf, {size:,} texts", **sizes, "seconds_to_solve": solving, **times}


def generate_texts(count: int, num_terms: int, themes: int = 200, length: int = 8) -> list[str]:
    """Draw half of a text's words from its theme and half from all terms, both by Zipf's law."""
    random = np.random.default_rng(0)
    shares = 1 / np.arange(20, num_terms + 20)
    ranks = random.choice(num_terms, (count, length), p=shares / shares.sum())
    orders = np.array([random.permutation(num_terms) for _ in range(themes)], np.int32)
    themed = orders[random.integers(themes, size=(count, 1)), ranks // 10]
    words = np.array([f"w{term}" for term in range(num_terms)], object)
    return list(map(" ".join, words[np.where(random.random(ranks.shape) < 0.5, themed, ranks)]))
