"""The findings as columns, for a DataFrame."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from topic_core.columns import check_column, encode_column
from topic_core.findings.topics import Findings
from topic_core.findings.view import View
from topic_core.labelling.counts import count_labels
from topic_core.labelling.documents import Labelling

_ESTIMATES = ("estimate", "low", "high")
_MOST_COUNT_ROWS = 200_000


def topic_table(view: View) -> dict[str, Any]:
    """A row for each topic, in the model's order."""
    topics, index = sorted(Findings(view).topics, key=lambda f: f.position), view.documents.index
    intervals = [f.interval or (np.nan,) * 3 for f in topics]
    return {
        "topic": [f.topic.name for f in topics],
        "documents": [f.size for f in topics],
        "share": [f.share for f in topics],
        **(
            dict(zip(_ESTIMATES, np.array(intervals).T, strict=True))
            if any(f.interval for f in topics)
            else {}
        ),
        "terms": [", ".join(f.topic.terms) for f in topics],
        "warnings": [" ".join(f"{w.kind}: {w.reason}" for w in f.warnings) for f in topics],
        "best_rows": [f.best_rows for f in topics],
        **({} if index is None else {"best_index": [index[f.best_rows].tolist() for f in topics]}),
    }


def term_table(view: View) -> dict[str, Any]:
    """A row for each term of each topic."""
    terms = [term for topic in view.topics for term in topic.terms]
    return {
        "topic": [topic.name for topic in view.topics for _ in topic.terms],
        "rank": [rank for topic in view.topics for rank in range(1, len(topic.terms) + 1)],
        "term": terms,
        "strength": [strength for topic in view.topics for strength in topic.strengths],
        "count": view.vocabulary.counts[view.ids(terms)],
    }


def count_table(documents: Labelling, groups: Sequence[Any] | None = None) -> dict[str, Any]:
    """A row for each topic in the whole corpus, whose group is empty, and then in each group."""
    check_column("groups", groups, len(documents))
    titles, parts = [""], [count_labels(documents)]
    if groups is not None:
        codes, distinct = encode_column(groups)
        values, sizes = distinct.to_pylist(), np.bincount(codes, minlength=len(distinct))
        largest = np.argsort(-sizes, stable=True)[: _MOST_COUNT_ROWS // len(documents.names)]
        kept = sorted(largest.tolist(), key=values.__getitem__)
        bins = np.full(len(values), len(kept))
        bins[kept] = np.arange(len(kept))
        rest = len(values) - len(kept)
        titles += [values[at] or "(blank)" for at in kept] + [f"({rest:,} more)"] * bool(rest)
        parts.append(count_labels(documents, bins[codes], len(titles) - 1))
    totals, tallies, *estimates = map(np.concatenate, zip(*parts, strict=True))
    return {
        "group": [title for title in titles for _ in documents.names],
        "category": list(documents.names) * len(titles),
        "documents": tallies.ravel(),
        "share": (tallies / np.maximum(totals, 1)[:, None]).ravel(),
        **{
            name: column.ravel().round(1)
            for name, column in zip(_ESTIMATES, estimates, strict=True)
        },
    }
