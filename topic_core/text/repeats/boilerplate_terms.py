"""Find the terms of short headers and footers, such as "- Reuters" or "Sent from my phone".

A corpus leaves out only long boilerplate. In short texts, a few shared words make a topic.
"""

import numpy as np
from jaxtyping import Bool

from topic_core.arrays.counting import SPREAD
from topic_core.text.ragged import Bags

_SEARCHED_TOKENS = 200_000
_LEAST_DOCUMENTS = 20
_MOSTLY = 0.75  # the share of a term's uses that must be boilerplate
# Words in a row, and the share of documents that must hold them. A short run may be a mere idiom.
_RUNS = {4: 0.02, 8: 0.005}
_TAG_PLACES = 3  # from either end of a document
_TAG_SHARE = 0.02
_TAG_COMPANY = 3  # other terms in its documents, on average; with fewer it is what they say
_TAG_SUBJECT = 0.05  # the share of those terms that may be peculiar to them


def find_boilerplate(sample: Bags, content: Bool[np.ndarray, "vocab"]) -> Bool[np.ndarray, "vocab"]:
    """Return the `content` terms that are tags, or mostly in wording that many documents share."""
    stride = 1 + len(sample.tokens) // _SEARCHED_TOKENS
    # At random, as every other text may be of one kind.
    bags = sample.only(np.random.default_rng(0).integers(stride, size=len(sample)) == 0)
    bags = bags.without_empty()
    uses = np.bincount(bags.tokens, minlength=bags.num_terms)
    needed = np.where(content, np.maximum(_MOSTLY * uses, _LEAST_DOCUMENTS), np.inf)

    shared = np.any([_in_common_runs(bags, *run) for run in _RUNS.items()], axis=0)
    found = np.bincount(bags.tokens[shared], minlength=bags.num_terms) >= needed
    placed = _uses_in_one_place(bags) >= np.maximum(needed, _TAG_SHARE * len(bags))
    if placed.any():
        others = bags.of_terms(np.flatnonzero(content & ~found & ~placed))
        for term in np.flatnonzero(placed & ~found):
            found[term] = _says_nothing(bags.of_terms(np.array([term])).lengths > 0, others)
    return found


def _in_common_runs(bags: Bags, length: int, share: float) -> Bool[np.ndarray, "token"]:
    owners = np.repeat(np.arange(len(bags)), bags.lengths)
    starts = np.flatnonzero(owners[length - 1 :] == owners[: 1 - length])
    keys = np.zeros(len(starts), np.uint64)
    for shift in range(length):
        keys = (keys + bags.tokens[starts + shift].astype(np.uint64)) * SPREAD
    least = max(_LEAST_DOCUMENTS, share * len(bags))
    distinct, uses = np.unique(keys, return_counts=True)
    frequent = np.isin(keys, distinct[uses >= least])
    starts, runs = starts[frequent], np.searchsorted(distinct, keys[frequent])
    holders = np.bincount(np.unique(runs * len(bags) + owners[starts]) // max(len(bags), 1))
    covered = np.zeros(len(owners), bool)
    covered[starts[holders[runs] >= least, None] + np.arange(length)] = True
    return covered


def _uses_in_one_place(bags: Bags) -> np.ndarray:
    """Return how often each term is at the place, near a document's start or end, that it likes."""
    places = [
        edge[bags.lengths > distance]
        for distance in range(_TAG_PLACES)
        for edge in (bags.offsets[:-1] + distance, bags.offsets[1:] - 1 - distance)
    ]
    return np.max([np.bincount(bags.tokens[own], minlength=bags.num_terms) for own in places], 0)


def _says_nothing(tagged: Bool[np.ndarray, "document"], others: Bags) -> bool:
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
