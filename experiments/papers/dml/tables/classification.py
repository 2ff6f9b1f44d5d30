"""DML-SeaNMF's Table 4: documents classified by their topic weights, beside controls."""

import functools
from collections.abc import Iterator
from typing import Any

from experiments.papers.dml.options import NAMES, OPTIONS, Options
from experiments.papers.table import Table, with_last

__all__ = ["OPTIONS", "run"]

_SCORES = ("Recall", "Precision", "F")
_PAPER = {
    "tagmynews": {"SeaNMF": (0.36, 0.35, 0.35), "DML-SeaNMF": (0.39, 0.36, 0.37)},
    "trec": {"SeaNMF": (0.55, 0.57, 0.55), "DML-SeaNMF": (0.56, 0.59, 0.56)},
    "stackoverflow": {"SeaNMF": (0.42, 0.43, 0.42), "DML-SeaNMF": (0.55, 0.56, 0.54)},
}


def run(options: Options) -> Iterator[Table]:
    from experiments.papers.dml import trials
    from experiments.papers.dml.methods import WITH_CONTROLS
    from experiments.papers.dml.sample import DOCUMENTS, samples

    def cells(labels: list[str], runs: list[trials.Trial]) -> dict[str, Any]:
        scores = [trials.classification(t["weights"], labels, n) for n, t in enumerate(runs)]
        return trials.spread(scores, *_SCORES)

    chosen = samples(options, dict.fromkeys(NAMES, DOCUMENTS))
    rows: list[dict[str, Any]] = []
    for sample in chosen:
        paper = {
            method: {f"Paper {name}": x for name, x in zip(_SCORES, figures, strict=True)}
            for method, figures in _PAPER[sample.dataset].items()
        }
        scored = functools.partial(cells, sample.labels)
        rows += trials.rows(sample, WITH_CONTROLS, options, scored, paper)
    yield Table(
        "Table 4: classification",
        with_last(rows, "L", "Note"),
        trials.notes(chosen, options),
        decimals=2,
    )
