"""Charts as plain data. The page and `figures` each draw them."""

from collections.abc import Sequence
from typing import NamedTuple

from topic_core.findings.view import Curve

_PALETTE = (
    *("#2f6fb3", "#e07b1a", "#2e9a5b", "#cf3f4b", "#8460b8", "#0f9fb0"),
    *("#c9589f", "#8a6642", "#9a9a12", "#4c566a", "#6f9fe8", "#6bb536"),
)


def colour(topic: int) -> str:
    return _PALETTE[topic % len(_PALETTE)]


class Series(NamedTuple):
    name: str
    colour: str
    values: Sequence[float | None]


class Lines(NamedTuple):
    title: str
    x_title: str
    y_title: str
    x: Sequence[float] | Sequence[str]  # strings are spaced evenly
    series: Sequence[Series]


def curve_lines(curve: Curve) -> Lines:
    named = enumerate(curve.series.items())
    series = [Series(name, colour(place), values) for place, (name, values) in named]
    return Lines(curve.title, curve.x_title, curve.y_title, curve.x, series)


class Grid(NamedTuple):
    """A heat map."""

    title: str
    row_title: str
    rows: Sequence[str]
    totals: Sequence[int]  # documents in each row
    columns: Sequence[str]
    cells: Sequence[Sequence[str]]
    shades: Sequence[Sequence[float]]  # from 0 to 1


class Point(NamedTuple):
    x: float
    y: float
    text: str
    topic: int
    uses: int
    listed: bool  # one of the topic's terms, and not just one of the next best


class Scatter(NamedTuple):
    """Terms, and a star for each topic."""

    title: str
    terms: Sequence[Point]
    stars: Sequence[Point]
