"""DML-SeaNMF's Table 3: the coherence of five methods, beside controls."""

from collections.abc import Iterator
from typing import Any

from experiments.papers.dml.options import OPTIONS, Options
from experiments.papers.table import Table, with_last

__all__ = ["OPTIONS", "run"]

_SIZES = {"tagmynews": 1000, "stackoverflow": 4000}
_METHODS = ("LDA", "NMF", "SeaNMF", "DML-NMF", "DML-SeaNMF")
_PAPER = {
    "tagmynews": (2.023, 2.426, 2.671, 2.819, 3.374),
    "stackoverflow": (0.675, 1.035, 1.919, 2.009, 3.11),
}


def run(options: Options) -> Iterator[Table]:
    from experiments.papers.dml import trials
    from experiments.papers.dml.methods import RESTARTS, SHUFFLED
    from experiments.papers.dml.sample import samples

    def cells(runs: list[trials.Trial]) -> dict[str, Any]:
        return trials.spread(runs, "PMI", "Held-out NPMI")

    chosen = samples(options, _SIZES)
    rows: list[dict[str, Any]] = []
    for sample in chosen:
        figures = zip(_METHODS, _PAPER[sample.dataset], strict=True)
        paper = {method: {"Paper PMI": figure} for method, figure in figures}
        rows += trials.rows(sample, (*_METHODS, RESTARTS, SHUFFLED), options, cells, paper)
    sizes = " and ".join(f"{len(sample.words):,} of {sample.name}" for sample in chosen)
    notes = [f"Documents: {sizes}.", *trials.notes(chosen, options)]
    yield Table("Table 3: five methods", with_last(rows, "L", "Note"), notes, decimals=2)
