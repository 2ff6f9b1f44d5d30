"""DML-SeaNMF's Table 5: our nearest topics to the three that the paper shows."""

from collections.abc import Iterator
from typing import Any

from experiments.papers.dml.options import OPTIONS, Options
from experiments.papers.table import Table

__all__ = ["OPTIONS", "run"]

_PAPER = {
    "tagmynews": {
        "Sport": {
            "SeaNMF": "keeps winning semi-finals champions roundup nbc basketball drought "
            "play-off share",
            "DML-SeaNMF": "league basketball play global champions semi-finals soccer uconn "
            "winning fans",
        },
        "Japan": {
            "SeaNMF": "japan street wall nuclear worries deals stocks dow rescue quake",
            "DML-SeaNMF": "japan nuclear trust crisis government shut rescue reactors "
            "radioactivity quake",
        },
    },
    "stackoverflow": {
        "Visual Studio": {
            "SeaNMF": "Visual Studio project Code Using projects Can Keyboard build Setup",
            "DML-SeaNMF": "Visual Studio Window FreezingTFS Might screen IFEnd Refactoring "
            "Structured IntelliSense",
        },
    },
}


def run(options: Options) -> Iterator[Table]:
    from experiments.papers.dml import trials
    from experiments.papers.dml.sample import DOCUMENTS, samples

    chosen = samples(options, dict.fromkeys(_PAPER, DOCUMENTS))
    rows: list[dict[str, Any]] = []
    for sample in chosen:
        runs = {name: trials.trials(sample, name, options) for name in ("SeaNMF", "DML-SeaNMF")}
        for subject, lists in _PAPER[sample.dataset].items():
            for method, listed in lists.items():
                wanted = set(listed.split())
                nearest = [_nearest(trial["terms"], wanted) for trial in runs[method]]
                shared = [{"Shared": len(wanted.intersection(listed))} for listed in nearest]
                terms = {"Paper": ", ".join(listed.split()), "Ours": ", ".join(nearest[0])}
                row = {"Topic": subject, "Method": method, **terms}
                rows.append(row | trials.spread(shared, "Shared"))
    note = (
        "Ours is the topic of seed 0 that shares the most terms with the paper's list. Shared is "
        "that number, over the seeds."
    )
    yield Table("Table 5: topics", rows, [note, *trials.notes(chosen, options)], decimals=1)


def _nearest(topics: list[list[str]], wanted: set[str]) -> list[str]:
    return max(topics, key=lambda terms: len(wanted.intersection(terms)))
