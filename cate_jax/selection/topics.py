"""A category's terms, how far to trust them, and how they print."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from topic_core import Category, Vocabulary
from topic_core.findings.view import TopicWarning
from topic_core.findings.wording import indented


@dataclasses.dataclass(frozen=True)
class Topic:
    """What was found for one category."""

    category: Category
    mentions: dict[str, int]  # occurrences of the name and of each seed
    terms: list[str]  # best first
    further_terms: list[str]  # the next best
    warnings: list[TopicWarning]  # those that its names, labels and terms give cause for
    coherence: float  # mean NPMI of the terms, over passages
    rejected: list[str]  # by the user
    anchoring: float = 1.0  # 0 where its labels went by meaning, 1 where by mentions
    needs_name: float = 0.0  # how far its documents can be expected to use the name

    @property
    def name(self) -> str:
        return self.category.name

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {"warnings": [w.fields for w in self.warnings]}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Topic":
        category = Category(**saved["category"] | {"seeds": tuple(saved["category"]["seeds"])})
        warnings = list(itertools.starmap(TopicWarning, saved["warnings"]))
        return dataclasses.replace(cls(**saved), category=category, warnings=warnings)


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


def describe_topic(
    topic: Topic, size: str, warnings: Sequence[str], bands: Sequence[Band] = ()
) -> str:
    """Lay a topic out for a terminal, with its `size` in words."""
    details = [", ".join(topic.terms) or "(no terms)"]
    details += [f"kappa {b.low:.1f} to {b.high:.1f}: {', '.join(b.terms)}" for b in bands]
    details += [f"! {warning}" for warning in warnings]
    return "\n".join([f"{topic.name} ({size})", *map(indented, details)])
