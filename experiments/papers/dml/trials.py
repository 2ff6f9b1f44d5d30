"""Run a method with each seed, score it, and make a table's row of the scores."""

import functools
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from experiments.papers.cache import Cache
from experiments.papers.dml.methods import METHODS
from experiments.papers.dml.options import Options
from experiments.papers.dml.sample import Sample
from experiments.papers.extras import Unavailable, require
from seanmf_jax.topics.coherence import paper_pmi
from topic_core.fingerprint import code_fingerprint, fingerprint
from topic_core.metrics import topic_npmi

Trial = dict[str, Any]

_FOLDS = 5  # the paper's 4:1 split, in every rotation


def trials(sample: Sample, method: str, options: Options) -> list[Trial]:
    def compute(seed: int) -> Trial:
        if options.progress:
            print(f"{sample.name}: {method}, seed {seed}", file=sys.stderr)
        topics = METHODS[method](sample, options, seed)
        listed = [terms.tolist() for terms in topics.top_terms]
        return {
            "terms": [[sample.terms[column] for column in columns] for columns in listed],
            "weights": topics.weights.tolist(),
            "metric": topics.metric,
            "PMI": paper_pmi(sample.counts, topics.top_terms),
            "Avg PMI": float(np.mean(topics.steps)) if topics.steps else None,
            "Held-out NPMI": float(topic_npmi(sample.held_out, listed).mean()),
        }

    counts = (
        array for c in (sample.counts, sample.held_out) for array in (c.data, c.indices, c.indptr)
    )
    code = code_fingerprint("topic_core", "seanmf_jax", "experiments.papers.dml")
    scope = fingerprint(code, sample.terms, *counts, options.topics, options.alpha, options.rounds)
    cache = Cache(options.cache_dir, scope)
    return [
        cache.value(("dml", method, seed), functools.partial(compute, seed))
        for seed in range(options.seeds)
    ]


def rows(
    sample: Sample,
    methods: Iterable[str],
    options: Options,
    cells: Callable[[list[Trial]], dict[str, Any]],
    paper: Mapping[str, Mapping[str, float]],
) -> Iterable[dict[str, Any]]:
    """Yield each method's `cells` and the `paper`'s, or why it was skipped."""
    for method in methods:
        row = {"Data set": sample.name, "Method": method}
        try:
            runs = trials(sample, method, options)
            ours = cells(runs) | ({"L": runs[0]["metric"]} if runs[0]["metric"] else {})
        except Unavailable as reason:
            ours = {"Note": f"skipped: {reason}"}
        yield {**row, **paper.get(method, {}), **ours}


def spread(runs: Sequence[Trial], *names: str) -> dict[str, float | None]:
    """Return the mean and the standard deviation over the seeds of each named score."""
    cells: dict[str, float | None] = {}
    for name in names:
        values = [trial[name] for trial in runs if trial[name] is not None]
        cells[name] = float(np.mean(values)) if values else None
        cells[f"{name} sd"] = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return cells


def classification(weights: Sequence[Sequence[float]], labels: Sequence[str], seed: int) -> Trial:
    """Score one softmax layer on the topic weights. Each class counts by its size."""
    selection = require("sklearn.model_selection")
    layer = require("sklearn.pipeline").make_pipeline(
        require("sklearn.preprocessing").StandardScaler(),
        require("sklearn.linear_model").LogisticRegression(max_iter=1000),
    )
    folds = selection.KFold(_FOLDS, shuffle=True, random_state=seed)
    with require("threadpoolctl").threadpool_limits(1):  # on busy cores, threads wait on each other
        predicted = selection.cross_val_predict(layer, np.array(weights), labels, cv=folds)
    precision, recall, score, _ = require("sklearn.metrics").precision_recall_fscore_support(
        labels, predicted, average="weighted", zero_division=0
    )
    return {"Recall": recall, "Precision": precision, "F": score}


def notes(samples: Sequence[Sample], options: Options) -> list[str]:
    method = (
        f"{options.topics} topics, alpha {options.alpha:g}, at most {options.rounds} rounds. "
        f"Means and standard deviations (sd) over {options.seeds} seeds."
    )
    return [method, *(note for sample in samples for note in sample.notes)]
