"""The whole CatE command beside gensim's skip-gram and the authors' C, and the text layer alone.

Our time runs from raw text to the written folder. The peers start from prepared tokens.
"""

import importlib.util
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from experiments.benchmarks import BenchmarkOptions, time_command, time_repeats
from topic_core import Corpus, InputError, TextSettings, build_corpus

_GENSIM = """import sys, gensim
gensim.models.Word2Vec(corpus_file=sys.argv[1], workers=int(sys.argv[2]), sg=1, epochs=12,
                       vector_size=100, window=5, negative=5, min_count=5)"""
_AUTHORS_FLAGS = {"size": 100, "window": 5, "negative": 5, "sample": 1e-3, "min-count": 5}
_AUTHORS_FLAGS |= {"iter": 10, "pretrain": 2, "k": 10, "expand": 1}


def run(options: BenchmarkOptions) -> Iterator[dict[str, Any]]:
    if options.authors_binary and not os.access(options.authors_binary, os.X_OK):
        raise InputError(f"--authors_binary: {options.authors_binary} is not a program.")
    categories = options.inputs().categories
    keep = [term for category in categories for term in category.terms]

    for phrases in (False, True):
        rates = []
        for _ in range(options.repeats):
            start = time.perf_counter()
            texts = options.inputs().documents.texts
            corpus = build_corpus(texts, TextSettings(phrases=phrases), keep)
            rates.append(corpus.num_words / 1e6 / (time.perf_counter() - start))
        title = "file to token ids" + (", with phrases" if phrases else "")
        yield {"program": title, "million_tokens_a_second": statistics.median(rates)}

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        command = options.run_command(f"{folder}/out")
        ours = time_repeats(command, options.repeats)
        again = [time_command(command, f"{folder}/cache")[0] for _ in range(2)][1]
        yield {"program": "cate_jax, whole command", **ours, "seconds_again": again}
        alone = time_repeats([*command, "--encoder=none"], options.repeats)
        yield {"program": "cate_jax, --encoder=none", **alone}

        seeds = [corpus.vocabulary.spell(category.terms) for category in categories]
        for title, peer in _peers(options, corpus, seeds, folder).items():
            if isinstance(peer, str):
                yield {"program": title, "skipped": peer}
            else:
                theirs = time_repeats(peer, options.repeats)
                yield {
                    "program": title,
                    **theirs,
                    "times_ours": theirs["seconds"] / ours["seconds"],
                }


def _peers(
    options: BenchmarkOptions, corpus: Corpus, seeds: list[list[str]], folder: Path
) -> dict[str, list[str] | str]:
    """Write the peers' input. Return each one's command, or the reason for skipping it."""
    joined = [term.replace(" ", "_") for term in corpus.vocabulary.terms]
    spans = zip(corpus.offsets[:-1], corpus.offsets[1:], strict=True)
    lines = (" ".join(joined[t] for t in corpus.tokens[a:b].tolist()) for a, b in spans if b > a)
    (folder / "text").write_text("\n".join(lines) + "\n", encoding="utf-8")
    index = corpus.vocabulary.index
    lines = (" ".join(joined[index[term]] for term in terms if term in index) for terms in seeds)
    (folder / "names").write_text("\n".join(lines) + "\n", encoding="utf-8")

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    files = {"train": "text", "topic-name": "names"}
    files |= {name: name for name in ("res", "spec", "word-emb", "topic-emb")}
    flags = {k: folder / v for k, v in files.items()} | _AUTHORS_FLAGS | {"threads": cores}
    authors = [str(part) for name, value in flags.items() for part in (f"-{name}", value)]
    return {
        "gensim skip-gram": [sys.executable, "-c", _GENSIM, str(folder / "text"), str(cores)]
        if importlib.util.find_spec("gensim")
        else "install the baselines extra",
        "authors' C": [str(Path(options.authors_binary).resolve()), *authors]
        if options.authors_binary
        else "give --authors_binary",
    }
