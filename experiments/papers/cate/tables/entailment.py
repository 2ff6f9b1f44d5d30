"""CatE paper, Table 5: which word of a pair is the more general."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from experiments.papers.cate import published
from experiments.papers.cate.options import TASK_OPTIONS
from experiments.papers.extras import Unavailable
from experiments.papers.table import Table, with_last
from topic_core import InputError, check_settings, setting

_VERDICTS = {"Frequency": "frequency", "SLQS": "slqs", "Vec-Norm": "vec_norm", "CatE": "kappa"}


@dataclasses.dataclass(frozen=True)
class Pairs:
    pairs: str = setting("bless", "File with a hyponym and its hypernym a row, or 'bless'.")

    def __post_init__(self) -> None:
        check_settings(self)


OPTIONS = {"Pairs": Pairs(), **TASK_OPTIONS}


def run(given: Pairs, *options: Any) -> Iterator[Table]:
    import numpy as np

    import cate_jax
    from cate_jax import entailment
    from experiments.datasets import bless
    from experiments.papers.cate.task import Task

    task = Task(*options)
    methods = task.options.chosen(_VERDICTS)
    if not (task.files.corpus or task.run.dataset):
        raise InputError("Table 5 learns from a corpus. Give a large one as --corpus=FILE.")
    pairs = bless.load_pairs(given.pairs, task.run.data_dir)
    entailment.find_pairs(pairs, task.corpus.vocabulary, task.peers.text.used)  # fail early
    skip_gram: Any = False
    skipped = {}
    try:
        skip_gram = "Vec-Norm" in methods and task.peers.word2vec()
    except Unavailable as reason:
        skipped["Vec-Norm"] = {"Note": f"skipped: {reason}"}

    def compute() -> dict[str, Any]:
        task.announce("Fitting CatE")
        space = cate_jax.embed(task.corpus, task.config, progress=False)
        comparison = entailment.compare(space, pairs, vec_norm=skip_gram)
        right = {name: (verdicts == 1).tolist() for name, verdicts in comparison.verdicts.items()}
        return right | {"known": comparison.known.tolist()}

    peer = skip_gram is not False and task.peers.sizes
    marks = task.cache.value(("Entailment", task.cate_key(task.config), pairs, peer), compute)
    subsets = {"Accuracy": np.array(marks["known"])}
    if given.pairs == "bless":
        subsets["On held-out hypernyms"] = subsets["Accuracy"] & bless.held_out(pairs)
    rows = []
    for method in methods:
        right = np.array(marks.get(_VERDICTS[method], []))
        scores = {
            n: float(right[subset].mean())
            for n, subset in subsets.items()
            if len(right) and any(subset)
        }
        paper = {"Paper's accuracy": published.ENTAILMENT[method]}
        rows.append({"Method": method} | scores | paper | skipped.get(method, {}))
    notes = [
        f"Over the {sum(marks['known']):,} of {len(pairs):,} pairs that are in the vocabulary of "
        f"{task.corpus.num_words:,} words of text. A tie is wrong.",
        "The paper's figures are for all of BLESS, from 2.4 billion words of Wikipedia.",
    ]
    if len(subsets) > 1:
        notes.append("Our estimator of kappa was chosen on the hypernyms that are not held out.")
    yield Table("Table 5: entailment direction", with_last(rows, "Paper's accuracy", "Note"), notes)
