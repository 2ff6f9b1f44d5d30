"""Find the terms of short headers and footers, such as "- Reuters" or "Sent from my phone".

`build_corpus` removes only long boilerplate. But in short texts, even a few shared words would form
a topic of their own.
"""

import math

import numpy as np
from jaxtyping import Bool

from topic_core.arrays.ragged import Ragged
from topic_core.arrays.sampling import sample_rows
from topic_core.text.repeats.runs import Runs

_SEARCHED_TOKENS = 200_000
_LEAST_DOCUMENTS = 20
_MOSTLY = 0.75  # the share of a term's uses that must be boilerplate
# Words in a row, and the share of documents that must hold them. A short run may be a mere idiom.
_RUNS = {4: 0.02, 8: 0.005}
# A tag, such as "Reuters", lies within this many tokens of a document's start or end.
_TAG_PLACES = 3
_TAG_SHARE = 0.02
_TAG_COMPANY = 3  # least mean count of other terms beside a tag; with fewer, it is the content
_TAG_SUBJECT = 0.05  # most share of those other terms that may be specific to tagged documents


def boilerplate_terms(
    sample: Ragged, content: Bool[np.ndarray, "vocab"]
) -> Bool[np.ndarray, "vocab"]:
    """Return the `content` terms that are tags, or mostly in wording that many documents share."""
    rows = sample_rows(sample.lengths, _SEARCHED_TOKENS, len(sample))
    documents = sample.only(np.isin(np.arange(len(sample)), rows)).without_empty()
    uses = np.bincount(documents.tokens, minlength=documents.num_terms)
    needed = np.where(content, np.maximum(_MOSTLY * uses, _LEAST_DOCUMENTS), np.inf)

    shared = np.any([_in_common_runs(documents, *run) for run in _RUNS.items()], axis=0)
    is_fixed = np.bincount(documents.tokens[shared], minlength=documents.num_terms) >= needed
    placed = _uses_in_one_place(documents) >= np.maximum(needed, _TAG_SHARE * len(documents))
    if placed.any():
        others = documents.of_terms(np.flatnonzero(content & ~is_fixed & ~placed))
        for term in np.flatnonzero(placed & ~is_fixed):
            is_fixed[term] = _says_nothing(documents.of_terms(np.array([term])).lengths > 0, others)
    return is_fixed


def _in_common_runs(documents: Ragged, length: int, share: float) -> Bool[np.ndarray, "token"]:
    least = max(_LEAST_DOCUMENTS, math.ceil(share * len(documents)))
    starts = Runs(documents.tokens, documents.offsets, length).shared(least).starts
    covered = np.zeros(len(documents.tokens), bool)
    covered[starts[:, None] + np.arange(length)] = True
    return covered


def _uses_in_one_place(documents: Ragged) -> np.ndarray:
    """Return each term's highest count at any one position near the start or end of documents."""
    places = [
        edge[documents.lengths > distance]
        for distance in range(_TAG_PLACES)
        for edge in (documents.offsets[:-1] + distance, documents.offsets[1:] - 1 - distance)
    ]
    return np.max(
        [
            np.bincount(documents.tokens[tokens_at], minlength=documents.num_terms)
            for tokens_at in places
        ],
        0,
    )


def _says_nothing(tagged: Bool[np.ndarray, "document"], others: Ragged) -> bool:
    """Whether the tagged documents are like the rest, as after "- Reuters" and not "Tennis:"."""
    if others.lengths[tagged].mean() < _TAG_COMPANY:
        return False
    uses = np.bincount(others.tokens)
    inside = np.bincount(others.only(tagged).tokens, minlength=len(uses))[uses > 1]
    uses = uses[uses > 1]
    share = inside.sum() / max(int(uses.sum()), 1)
    # Chi-squared above chance, times share (1 - share). A term that is peculiar to the tagged
    # documents adds (1 - share)^2 for each use.
    excess = np.sum((inside - share * uses) ** 2 / uses - share * (1 - share))
    return bool(excess <= _TAG_SUBJECT * inside.sum() * (1 - share) ** 2)
