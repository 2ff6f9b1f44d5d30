"""Cross the topics with a column of the user's: known labels, or groups such as years."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse

from topic_core.categories.names import label_key
from topic_core.columns import encode_column
from topic_core.findings.topics import Findings
from topic_core.findings.wording import clip, percent
from topic_core.labelling.counts import count_labels
from topic_core.report.chart_data import Grid, Lines, Series, colour
from topic_core.report.group_order import ordered_bins

_ROWS = 30
_COLUMNS = 30
_PANELS = 24
_SEPARATORS = re.compile("[|;,]")
_MOST_SPLIT = 50_000  # distinct labels


class Groups(NamedTuple):
    grid: Grid
    lines: Lines | None  # where the groups have an order, and the topics are few
    left_out: int  # documents whose value has no place in that order


def shares_by_group(findings: Findings, values: Sequence[Any], name: str) -> Groups:
    """Return each topic's share of each group's documents: the estimate, if there is one."""
    codes, distinct = encode_column(values)
    sizes = np.bincount(codes, minlength=len(distinct))
    ordered = ordered_bins(distinct, sizes)
    bins, names = ordered or _commonest(distinct, sizes)
    totals, counts, estimates, *_ = count_labels(findings.view.documents, bins[codes], len(names))
    counts, width = np.where(np.isnan(estimates), counts, estimates), counts.shape[1]
    order = [finding.position for finding in findings.topics]
    titles, counts = _columns(findings, counts, order)
    shares = counts / np.maximum(totals, 1)[:, None]
    title = f"Topics by {clip(name)}"
    shown = [[percent(share) if share else "" for share in row] for row in shares.tolist()]
    peak = max(shares[:, :_COLUMNS].max(initial=0), 1e-9)
    shades = np.minimum(shares / peak, 1).tolist()
    grid = Grid(title, clip(name), names, totals.tolist(), titles, shown, shades)
    if not ordered or width > _PANELS or len(names) < 3:
        return Groups(grid, None, findings.total - int(totals.sum()))
    series = list(map(Series, titles, map(colour, order), shares.T.round(5).tolist()))
    lines = Lines(title, clip(name), "Share of the documents", names, series)
    return Groups(grid, lines, findings.total - int(totals.sum()))


def confusion(findings: Findings, labels: Sequence[Any]) -> Grid:
    """Count the documents by nearest topic and known label, under each label if several."""
    codes, distinct = encode_column(labels)
    width, nearest = len(findings.view.topics), findings.view.documents.topic
    used = nearest >= 0
    pairs = (np.ones(used.sum(), np.int64), (codes[used], nearest[used]))
    counts = scipy.sparse.csr_array(pairs, (len(distinct), width))
    if len(distinct) <= _MOST_SPLIT:
        distinct, parts = _single_labels(distinct.to_pylist())
        counts = parts @ counts
    sizes = counts.sum(axis=1) * pc.not_equal(distinct, "").to_numpy(zero_copy_only=False)

    topics = {label_key(t.name): i for i, t in enumerate(findings.view.topics) if not t.numbered}
    frequent = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _MOST_SPLIT)]
    names = dict(zip(frequent.tolist(), distinct.take(frequent).to_pylist(), strict=True))
    matched = {
        row: topics[key] for row, name in names.items() if (key := label_key(name)) in topics
    }
    kept = list(dict.fromkeys([*matched, *names]))[:_ROWS]
    table = counts[kept].toarray() if kept else np.zeros((0, width), np.int64)
    # Each label's own topic goes on the diagonal.
    diagonal = [
        matched.get(row, int(best)) for row, best in zip(kept, table.argmax(1), strict=True)
    ]
    order = list(dict.fromkeys([*diagonal, *(finding.position for finding in findings.topics)]))
    places = sorted(
        range(len(kept)), key=lambda i: (kept[i] not in matched, order.index(diagonal[i]))
    )
    table, rows = table[places], [clip(names[kept[i]]) for i in places]
    if rest := np.count_nonzero(sizes) - len(kept):
        table = np.vstack([table, (sizes > 0) @ counts - table.sum(axis=0)])
        rows.append(f"({rest:,} more)")
    titles, table = _columns(findings, table, order)
    totals = table.sum(axis=1)
    cells = [[f"{count:,}" if count else "" for count in row] for row in table.tolist()]
    shades = (table / np.maximum(totals, 1)[:, None]).tolist()
    title = "Known labels against topics"
    return Grid(title, "Known label", rows, totals.tolist(), titles, cells, shades)


def _commonest(distinct: pa.Array, sizes: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Give the largest groups a row each, and all others one more."""
    present = int(np.count_nonzero(sizes))
    kept = np.argsort(-sizes, kind="stable")[: min(present, _ROWS)]
    bins = np.full(len(distinct), len(kept))
    bins[kept] = np.arange(len(kept))
    names = [clip(name) or "(blank)" for name in distinct.take(kept).to_pylist()]
    return bins, names + [f"({present - len(kept):,} more)"] * (present > len(kept))


def _columns(
    findings: Findings, counts: np.ndarray, order: list[int]
) -> tuple[list[str], np.ndarray]:
    """Keep the first topics of `order`, and sum the others."""
    kept, rest = order[:_COLUMNS], order[_COLUMNS:]
    titles = [clip(findings.view.topics[index].title, 40) for index in kept]
    if not rest:
        return titles, counts[:, kept]
    others = counts[:, rest].sum(axis=1, keepdims=True)
    return [*titles, f"({len(rest):,} more)"], np.hstack([counts[:, kept], others])


def _single_labels(values: list[str]) -> tuple[pa.Array, scipy.sparse.csr_array]:
    """Return the labels, and which of the values holds each.

    A bar always separates labels. A comma or semicolon does so only where one of the parts is a
    label by itself elsewhere, as "Food, drink" may be a single one.
    """
    whole = set(values)
    index: dict[str, int] = {}
    entries = []
    for column, value in enumerate(values):
        parts = [part.strip(" []'\"") for part in _SEPARATORS.split(value)]
        is_list = value.startswith(("['", '["')) or (len(parts) > 1 and whole & set(parts) - {""})
        parts = parts if is_list else [part.strip() for part in value.split("|")]
        entries += [(index.setdefault(part, len(index)), column) for part in dict.fromkeys(parts)]
    places = tuple(np.array(entries, np.int64).reshape(-1, 2).T)
    holds = scipy.sparse.csr_array(
        (np.ones(len(entries), np.int64), places), (len(index), len(values))
    )
    return pa.array(list(index), pa.large_string()), holds
