"""DML-SeaNMF's Table 1: the sizes of the three samples."""

from collections.abc import Iterator

from experiments.papers.dml.options import NAMES, OPTIONS, Options
from experiments.papers.table import Table

__all__ = ["OPTIONS", "run"]

_PAPER = {"tagmynews": (3505, 7.77, 7), "trec": (2837, 8.61, 6), "stackoverflow": (2502, 8.69, 20)}


def run(options: Options) -> Iterator[Table]:
    from experiments.papers.dml.sample import DOCUMENTS, samples

    chosen = samples(options, dict.fromkeys(NAMES, DOCUMENTS))
    rows = [
        {
            "Data set": sample.name,
            "Documents": len(sample.words),
            "Terms": len({word for row_words in sample.words for word in row_words}),
            "Paper terms": _PAPER[sample.dataset][0],
            "Length": sum(map(len, sample.words)) / len(sample.words),
            "Paper length": _PAPER[sample.dataset][1],
            "Labels": len(set(sample.labels)),
            "Paper labels": _PAPER[sample.dataset][2],
            "Without stop words": len(sample.terms),
            "Held out": sample.held_out.shape[0],
        }
        for sample in chosen
    ]
    notes = [f"The paper has {DOCUMENTS:,} documents of each."]
    notes += [note for sample in chosen for note in sample.notes]
    yield Table("Table 1: the samples", rows, notes, decimals=2)
