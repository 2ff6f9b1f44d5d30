"""The SeaNMF solver and the whole command, beside scikit-learn and the authors' code."""

import importlib.util
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import seanmf_jax
from experiments.benchmarks import BenchmarkOptions, time_repeats
from experiments.benchmarks.seanmf_solvers import race_authors, race_scikit_learn
from seanmf_jax.matrices.building import build_matrices
from seanmf_jax.matrices.training_set import training_set
from topic_core import Corpus, InputError, build_corpus

_SCRIPT = """import sys
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer
with open(sys.argv[1], encoding="utf-8") as file:
    weights = TfidfVectorizer(stop_words="english", min_df=3).fit_transform(file)
NMF(int(sys.argv[2]), random_state=0).fit_transform(weights)"""


def run(options: BenchmarkOptions) -> Iterator[dict[str, Any]]:
    authors = Path(options.authors_seanmf).resolve()
    if options.authors_seanmf and not (authors / "train.py").is_file():
        raise InputError(f"--authors_seanmf: {authors} has no train.py.")
    texts = options.inputs().documents.texts
    with_peer = importlib.util.find_spec("sklearn") is not None
    with tempfile.TemporaryDirectory() as scratch:
        ours = time_run(texts, options.num_topics, Path(scratch), options.repeats)
        yield {"program": "seanmf, whole command", **ours}
        if with_peer:
            script = [
                sys.executable,
                "-c",
                _SCRIPT,
                f"{scratch}/texts.txt",
                str(options.num_topics),
            ]
            theirs = time_repeats(script, options.repeats)
            ratio = theirs["seconds"] / ours["seconds"]
            yield {"program": "tf-idf and scikit-learn NMF", **theirs, "times_ours": ratio}
        else:
            yield {"program": "scikit-learn", "skipped": "install the baselines extra"}

    if with_peer:
        matrix = stacked_matrix(build_corpus(texts, seanmf_jax.TEXT_SETTINGS), seanmf_jax.Config())
        yield from race_scikit_learn(matrix, options, "")
    if not options.authors_seanmf:
        yield {"program": "authors' SeaNMF", "skipped": "give --authors_seanmf"}
        return
    corpus = seanmf_jax.read_authors_corpus(authors / "data" / "doc_term_mat.txt")
    matrix = stacked_matrix(corpus, seanmf_jax.Config.paper(keep_stop_words=True))
    if with_peer:
        yield from race_scikit_learn(matrix, options, ", DBLP")
    yield race_authors(matrix, options, authors)


def time_run(texts: Sequence[str], num_topics: int, folder: Path, repeats: int) -> dict[str, float]:
    """Time the command from `folder/texts.txt`, which this writes, to `folder/out`."""
    lines = "".join(" ".join(text.split()) + "\n" for text in texts)
    (folder / "texts.txt").write_text(lines, encoding="utf-8")
    flags = {"corpus": folder / "texts.txt", "output": folder / "out", "num_topics": num_topics}
    command = [sys.executable, "-m", "experiments.run", "--config=seanmf"]
    return time_repeats(command + [f"--{name}={value}" for name, value in flags.items()], repeats)


def stacked_matrix(corpus: Corpus, config: "seanmf_jax.Config") -> Any:
    bags, _, _ = training_set(corpus, (), seanmf_jax.TEXT_SETTINGS, config)
    return build_matrices(bags, config).stacked()
