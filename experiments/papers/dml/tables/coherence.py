"""DML-SeaNMF's Table 2: coherence with and without metric learning, beside controls."""

from collections.abc import Iterator
from typing import Any

from experiments.papers.dml.options import NAMES, OPTIONS, Options
from experiments.papers.table import Table, with_last

__all__ = ["OPTIONS", "run"]

_PAPER = {  # the largest PMI over the time steps, and their average
    "tagmynews": {"SeaNMF": (2.671, 2.589), "DML-SeaNMF": (3.374, 3.073)},
    "trec": {"SeaNMF": (2.445, 2.228), "DML-SeaNMF": (3.183, 2.782)},
    "stackoverflow": {"SeaNMF": (2.233, 2.187), "DML-SeaNMF": (2.545, 2.389)},
}


def run(options: Options) -> Iterator[Table]:
    from experiments.papers.dml import trials
    from experiments.papers.dml.methods import WITH_CONTROLS
    from experiments.papers.dml.sample import DOCUMENTS, samples

    def cells(runs: list[trials.Trial]) -> dict[str, Any]:
        return trials.spread(runs, "PMI", "Avg PMI", "Held-out NPMI")

    chosen = samples(options, dict.fromkeys(NAMES, DOCUMENTS))
    rows: list[dict[str, Any]] = []
    for sample in chosen:
        figures = _PAPER[sample.dataset].items()
        paper = {name: {"Paper max": most, "Paper avg": mean} for name, (most, mean) in figures}
        rows += trials.rows(sample, WITH_CONTROLS, options, cells, paper)
    note = "PMI is that of the step returned, which is the largest; Avg PMI is over all steps run."
    yield Table(
        "Table 2: coherence",
        with_last(rows, "L", "Note"),
        [note, *trials.notes(chosen, options)],
        decimals=2,
    )
