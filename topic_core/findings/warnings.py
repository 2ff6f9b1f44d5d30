"""Signs that a topic should not be trusted, whichever model found it.

Weights and coverage differ widely between models, and between titles and articles. So a topic is
judged against the others of its own run.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from topic_core.findings.view import TopicWarning, View
from topic_core.findings.wording import clip, percent
from topic_core.labelling.counts import count_labels

ENOUGH_SAMPLED = 30
_FEW_DOCUMENTS = 10
_NARROW_LEAD = 0.5  # of the typical lead
_MOST_SHARED = 0.25  # of a topic's documents, with one other topic
_MOST_CONTESTED = 0.35  # with any others
_CONTESTED_RATIO = 1.5  # to the typical topic
_COVERED_RATIO = 0.6
_MOST_REPEATED, _LEAST_COPIES = 0.15, 5  # of a topic's documents that are one text
_MOST_FOREIGN = 0.3  # and twice as much as of all topics' documents
_REMEDIES = {
    "repeated text": "If that text is not about it, check one such row as none.",
    "language": "Run each language by itself, or check some of those rows.",
    "unsure": "Do not trust its count until some rows are checked.",
    "miscount": "Report the estimate and not the tally.",
}


class Evidence(NamedTuple):
    """A topic's size, and facts on an even spread of its documents."""

    size: int
    rivals: Int[np.ndarray, "document"]  # the runner-up
    leads: Float[np.ndarray, "document"]  # 1 - the runner-up's weight over the topic's
    covered: Bool[np.ndarray, "document"]  # whether it uses one of the topic's terms
    repeated: tuple[str, int]  # the commonest text, and how many of those documents it is
    languages: np.ndarray  # the code of each that is not in the corpus's main language, or ""

    @property
    def can_be_judged(self) -> bool:
        return self.size >= _FEW_DOCUMENTS and len(self.leads) >= min(self.size, ENOUGH_SAMPLED)


def find_warnings(view: View, topics: Sequence[Evidence]) -> list[list[TopicWarning]]:
    judged = [topic for topic in topics if topic.can_be_judged]
    narrow = _NARROW_LEAD * _median([np.median(topic.leads) for topic in judged])
    contested = _median([np.mean(topic.leads < narrow) for topic in judged])
    covered = _median([topic.covered.mean() for topic in judged])
    languages = Counter(np.concatenate([topic.languages for topic in topics]))
    remedies, (_, *counts) = _REMEDIES | dict(view.remedies), count_labels(view.documents)
    return [
        [
            TopicWarning(kind, reason, remedies[kind])
            for kind, reason in (
                *_signs(view, topic, narrow, contested, covered),
                *_takeovers(topic, languages),
                *(_unsure(view, index) if np.isnan(counts[1][0, index]) else ()),
                *_miscount(*(column[0, index] for column in counts)),
            )
        ]
        for index, topic in enumerate(topics)
    ]


def _takeovers(topic: Evidence, everywhere: Counter[str]) -> Iterator[tuple[str, str]]:
    """One text, or one language, may have taken a topic over."""
    (text, copies), sampled = topic.repeated, len(topic.leads)
    if copies >= max(_LEAST_COPIES, _MOST_REPEATED * sampled):
        share = percent(copies / sampled)
        yield "repeated text", f"About {share} of its documents are the text “{clip(text, 60)}”."
    for code, count in Counter(filter(None, topic.languages)).most_common(1):
        usual = everywhere[code] / everywhere.total()
        if count >= _LEAST_COPIES and count / sampled >= max(_MOST_FOREIGN, 2 * usual):
            share = f"About {percent(count / sampled)} of its documents are in the language"
            yield "language", f"{share} “{code}”, against {percent(usual)} of all labelled ones."


def _unsure(view: View, index: int) -> Iterator[tuple[str, str]]:
    applies = view.documents.applies
    chances = applies.data[applies.indices == index]
    if view.scoped and len(chances) >= ENOUGH_SAMPLED and np.median(chances) < 0.5:
        share = percent(np.mean(chances < 0.5))
        yield "unsure", f"For {share} of its documents, the chance that it applies is under a half."


def _miscount(tally: int, estimate: float, low: float, high: float) -> Iterator[tuple[str, str]]:
    if tally < np.floor(low) or tally > np.ceil(high):
        sizes = f"about {estimate:,.0f} documents ({low:,.0f} to {high:,.0f})"
        yield "miscount", f"The checked rows give it {sizes}, but {tally:,} have its label."


def _signs(
    view: View, topic: Evidence, narrow: float, usually_contested: float, usually_covered: float
) -> Iterator[tuple[str, str]]:
    if topic.size < _FEW_DOCUMENTS:
        few = ("No document is", "Only one document is", f"Only {topic.size} documents are")
        yield "few documents", f"{few[min(topic.size, 2)]} about it."
    if not topic.can_be_judged:
        return
    close = np.bincount(topic.rivals[topic.leads < narrow], minlength=1) / len(topic.leads)
    if close.max() >= _MOST_SHARED:
        other, share = clip(view.topics[int(close.argmax())].title), percent(close.max())
        yield "overlap", f"About {share} of its documents fit “{other}” nearly as well."
    elif close.sum() >= max(_MOST_CONTESTED, _CONTESTED_RATIO * usually_contested):
        shares = f"About {percent(close.sum())} of its documents fit another topic nearly as well"
        yield "vague", f"{shares}, against {percent(usually_contested)} for a typical topic."
    if topic.covered.mean() < _COVERED_RATIO * usually_covered:
        shares = f"Only about {percent(topic.covered.mean())} of its documents use any of its terms"
        yield "mixed", f"{shares}, against {percent(usually_covered)} for a typical topic."


def _median(values: Sequence[Any]) -> float:
    return float(np.median(np.array(values))) if values else 0.0
