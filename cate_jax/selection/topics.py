"""A category's terms, how far to trust them, and how they print."""

import dataclasses
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from topic_core import Category, Vocabulary


@dataclasses.dataclass(frozen=True)
class Topic:
    """What was found for one category."""

    category: Category
    mentions: dict[str, int]  # occurrences of the name and of each seed
    terms: list[str]  # best first
    further_terms: list[str]  # the next best
    warnings: list[str]
    coherence: float  # mean NPMI of the terms, over passages
    rejected: list[str]  # by the user
    anchoring: float = 1.0  # 0 where its labels went by meaning, 1 where by mentions

    @property
    def name(self) -> str:
        return self.category.name

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Topic":
        category = Category(**saved["category"] | {"seeds": tuple(saved["category"]["seeds"])})
        return dataclasses.replace(cls(**saved), category=category)


class Band(NamedTuple):
    """Terms whose specificity κ lies between two values."""

    low: float
    high: float
    terms: list[str]


def specificity_bands(
    topic: Topic, vocabulary: Vocabulary, specificity: np.ndarray, bands: int, count: int
) -> list[Band]:
    """Split a topic's terms into equally full bands of κ, and give the best `count` of each."""
    terms = topic.terms + topic.further_terms
    kappa = specificity[[vocabulary.index[term] for term in terms]]
    return [
        Band(
            float(kappa[part[0]]), float(kappa[part[-1]]), [terms[i] for i in sorted(part)[:count]]
        )
        for part in np.array_split(np.argsort(kappa), bands)
        if len(part)
    ]


def describe_topics(
    topics: Sequence[Topic],
    sizes: Sequence[int],
    bands: Sequence[Sequence[Band]] | None = None,
    in_scope: Sequence[int] | None = None,
) -> str:
    """Lay the topics out for a terminal, each with its number of documents."""
    lines = []
    for index, (topic, size) in enumerate(zip(topics, sizes, strict=True)):
        likely = size if in_scope is None else in_scope[index]
        about = f", {likely:,} of them likely to be about it" if likely < size else ""
        lines.append(f"{topic.name} ({size:,} documents){about}")
        details = [", ".join(topic.terms) or "(no terms)"]
        for band in bands[index] if bands else ():
            details.append(f"kappa {band.low:.1f} to {band.high:.1f}: {', '.join(band.terms)}")
        details += [f"! {warning}" for warning in topic.warnings]
        for detail in details:
            lines += textwrap.wrap(
                detail, 100, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
            )
    return "\n".join(lines)
