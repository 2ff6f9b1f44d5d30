"""Charts as plain data. The page and `figures` each draw them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_PALETTE = (
    *("#2f6fb3", "#e07b1a", "#2e9a5b", "#cf3f4b", "#8460b8", "#0f9fb0"),
    *("#c9589f", "#8a6642", "#9a9a12", "#4c566a", "#6f9fe8", "#6bb536"),
)
# Control characters, those that reverse the text around them, and halves of emoji.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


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


def percent(share: float) -> str:
    if 0 < share < 0.0005:
        return "<0.1%"
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def clip(text: str, length: int = 80) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
