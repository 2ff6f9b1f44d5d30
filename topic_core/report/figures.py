"""Draw the charts with Matplotlib, for files and notebooks."""

import io
import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from topic_core.errors import InputError
from topic_core.findings.topics import Findings
from topic_core.findings.wording import clip, percent, printable
from topic_core.report.chart_data import Grid, Lines, Scatter, colour

_MOST_BARS = 50
_MOST_PANELS = 24
_CENTRED = {"ha": "center", "va": "center"}


class _Figure(Figure):
    """Shows in a notebook without pyplot and its global state."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def sizes(findings: Findings) -> Figure:
    topics = findings.topics[:_MOST_BARS]
    figure, (axes,) = _panels(1, 1, 7, 1 + 0.3 * len(topics))
    counts = [f.interval[0] if f.interval else f.size for f in topics]
    colours = [colour(f.position) for f in topics]
    bars = axes.barh(range(len(topics)), counts, color=colours)
    axes.bar_label(bars, [percent(count / max(findings.total, 1)) for count in counts], padding=3)
    for place, (estimate, low, high) in (
        (at, f.interval) for at, f in enumerate(topics) if f.interval
    ):
        axes.errorbar(
            estimate, place + 0.25, xerr=[[estimate - low], [high - estimate]], color="black", lw=1
        )
    axes.set_yticks(range(len(topics)), [_text(f.topic.title) for f in topics])
    axes.set(xlabel="Documents about the topic", ylim=(len(topics) - 0.4, -0.6))
    _say_if_cut(figure, len(topics), len(findings.topics))
    return figure


def terms(findings: Findings) -> Figure:
    topics = findings.topics[:_MOST_PANELS]
    figure, panels = _panels(len(topics), 4, 3.4, 2.6)
    for axes, finding in zip(panels, topics, strict=True):
        listed, strengths = finding.topic.terms[:10], finding.topic.strengths[:10]
        axes.barh(range(len(listed)), strengths, color=colour(finding.position))
        axes.set_yticks(range(len(listed)), [_text(term, 24) for term in listed])
        axes.set(title=_text(finding.topic.name, 24), xlim=(0, 1), ylim=(9.6, -0.6))
    figure.supxlabel(f"Strength: {findings.view.strength}", fontsize=10, wrap=True)
    _say_if_cut(figure, len(topics), len(findings.topics))
    return figure


def trends(chart: Lines) -> Figure:
    """Give each series a panel of its own, on one scale."""
    apart = [chart._replace(title=one.name, series=[one], y_title="") for one in chart.series]
    figure = lines(apart, columns=4)
    top = max(axes.get_ylim()[1] for axes in figure.axes)
    for axes in figure.axes:
        axes.set(ylim=(0, top), xlabel="")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.supxlabel(_text(chart.x_title))
    figure.supylabel(chart.y_title)
    return figure


def lines(charts: Sequence[Lines], columns: int = 1) -> Figure:
    figure, panels = _panels(len(charts), columns, *((8, 3.6) if columns == 1 else (3.4, 2.6)))
    for axes, chart in zip(panels, charts, strict=True):
        named = isinstance(chart.x[0], str)
        x = range(len(chart.x)) if named else chart.x
        drawn = [
            axes.plot(x, np.array(series.values, float), ".-", color=series.colour)[0]
            for series in chart.series
        ]
        if named:
            every = math.ceil(len(x) * columns / 16)
            names = [_text(str(name)) for name in chart.x[::every]]
            axes.set_xticks(x[::every], names, rotation=30, ha="right")
        else:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        if len(drawn) > 1:
            names = [_text(series.name) for series in chart.series]
            axes.legend(drawn, names, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
        axes.set(title=_text(chart.title), xlabel=_text(chart.x_title), ylabel=chart.y_title)
    return figure


def grid(chart: Grid) -> Figure:
    if not chart.rows:
        raise InputError("No document has a value in this column.")
    figure, (axes,) = _panels(1, 1, 3 + 0.5 * len(chart.columns), 2.5 + 0.3 * len(chart.rows))
    axes.imshow(chart.shades, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), shade in np.ndenumerate(chart.shades):
        if cell := chart.cells[row][column]:
            ink = "white" if shade > 0.6 else "black"
            axes.text(column, row, cell, ha="center", va="center", size=8, color=ink)
    axes.set_xticks(range(len(chart.columns)), map(_text, chart.columns), rotation=40, ha="right")
    axes.set_yticks(range(len(chart.rows)), map(_text, chart.rows))
    axes.set(title=_text(chart.title), ylabel=_text(chart.row_title))
    return figure


def scatters(charts: Sequence[Scatter]) -> Figure:
    """Draw one map with its terms' names, or several small ones with a legend of topics."""
    alone = len(charts) == 1
    figure, panels = _panels(len(charts), 4, *((10, 8) if alone else (3.4, 3.9)))
    for axes, chart in zip(panels, charts, strict=True):
        for points, look in (
            ([p for p in chart.terms if not p.listed], {"s": 12, "alpha": 0.4, "lw": 0}),
            ([p for p in chart.terms if p.listed], {"s": 22, "lw": 0}),
            (chart.stars, {"s": 220, "marker": "*", "edgecolors": "black", "lw": 0.6}),
        ):
            colours = [colour(p.topic) for p in points]
            axes.scatter([p.x for p in points], [p.y for p in points], color=colours, **look)
        axes.set(title=chart.title, xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color="#c5cad3")
        axes.margins(0.08)
    if alone:
        _label_points(panels[0], charts[0])
    else:
        stars = charts[-1].stars[:_MOST_PANELS]
        keys = [panels[-1].plot([], [], "*", ms=11, color=colour(p.topic))[0] for p in stars]
        names = [_text(p.text, 24) for p in stars]
        figure.legend(keys, names, loc="outside lower center", ncols=2 * len(panels), frameon=False)
    return figure


def table(columns: Mapping[str, Sequence[str]]) -> Figure:
    """Draw columns of text turned on their side: each becomes a row, under the first."""
    rows = [
        [textwrap.fill(_text(cell, 120), 28, max_lines=4) for cell in (name, *cells)]
        for name, cells in list(columns.items())[: _MOST_PANELS + 1]
    ]
    heights = np.array([0.8 + max(cell.count("\n") + 1 for cell in row) for row in rows])
    figure, (axes,) = _panels(1, 1, 2.3 * len(rows[0]), 0.3 + 0.19 * heights.sum())
    for place, (row, top) in enumerate(zip(rows, np.cumsum(heights) - heights, strict=True)):
        axes.axhline(top, color="black" if place < 2 else "#c5cad3", lw=0.8)
        for column, cell in enumerate(row):
            weight = "normal" if place and column else "bold"
            axes.text(column, top + 0.4, cell, va="top", size=9, weight=weight)
    axes.set(xlim=(0, len(rows[0])), ylim=(heights.sum(), -0.1))
    axes.set_axis_off()
    return figure


def _label_points(axes: Any, chart: Scatter) -> None:
    """Name the most important points first, wherever a name still fits."""
    axes.autoscale_view()
    to_inches = axes.transLimits.transform
    taken: list[tuple[float, float, float]] = []
    for place, point in enumerate([*chart.stars, *chart.terms][:600]):
        is_star, text = place < len(chart.stars), _text(point.text, 32)
        x, y = to_inches(point[:2]) * axes.figure.get_size_inches()
        half, lift = len(text) * (0.05 if is_star else 0.034), 13 if is_star else 7
        for shift in (lift, -lift):
            height = y + shift / 72
            if all(abs(x - a) > half + other or abs(height - b) > 0.17 for a, b, other in taken):
                taken += [(x, height, half), *[(x, y, 0.1)] * is_star]
                look = {"size": 11, "weight": "bold"} if is_star else {"size": 8}
                axes.annotate(
                    text, point[:2], (0, shift), textcoords="offset points", **look, **_CENTRED
                )
                break


def _panels(count: int, columns: int, width: float, height: float) -> tuple[Figure, list[Any]]:
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = _Figure(figsize=(width * columns, height * rows), layout="constrained")
    panels = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _say_if_cut(figure: Figure, shown: int, count: int) -> None:
    if shown < count:
        figure.suptitle(f"The {shown} largest of {count:,} topics")


def _text(text: str, length: int = 40) -> str:
    """Matplotlib reads what stands between dollar signs as mathematics."""
    return printable(clip(text, length)).replace("$", r"\$")
