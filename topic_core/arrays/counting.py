"""Exact counts over a corpus of any size, in bounded memory and on all cores."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from jaxtyping import Int, UInt64

from topic_core.arrays.on_disk import SpooledArrays
from topic_core.arrays.spans import Span
from topic_core.arrays.threads import in_parallel

T = TypeVar("T")

# Multiplying by an odd number spreads keys evenly over 64 bits, and can be undone.
SPREAD = np.uint64(0x9E3779B97F4A7C15)
UNSPREAD = np.uint64(pow(int(SPREAD), -1, 2**64))
_SPANS_A_SHARE = 4
_MOST_SHARES = 256


class KeyTable:
    """A hash table from distinct 64-bit keys to their indices.

    Arrow's `index_in` would build its table again for every span.
    """

    def __init__(self, keys: np.ndarray) -> None:
        bits = max(len(keys).bit_length() + 2, 12)
        self._shift = np.uint64(64 - bits)
        self._keys = keys.view(np.uint64)
        home = self._home(self._keys)
        order, rank = np.argsort(home), np.arange(len(keys))
        self._slots = np.full(2**bits + len(keys) + 1, -1, np.int32)
        self._slots[np.maximum.accumulate(home[order] - rank) + rank] = order

    def _home(self, keys: UInt64[np.ndarray, "key"]) -> Int[np.ndarray, "key"]:
        spread = keys * SPREAD
        spread >>= self._shift
        return spread.view(np.int64)

    def find(self, keys: np.ndarray) -> Int[np.ndarray, "key"]:
        """Return each key's index, or -1."""
        keys = keys.view(np.uint64)
        slot = self._home(keys)
        indices = self._slots.take(slot)
        open_ = np.flatnonzero(indices >= 0)
        while len(open_):
            open_ = open_.compress(self._keys.take(indices.take(open_)) != keys.take(open_))
            slot[open_] += 1
            indices[open_] = following = self._slots.take(slot.take(open_))
            open_ = open_.compress(following >= 0)
        return indices


def frequent_keys(
    keys_in: Callable[[T], np.ndarray], spans: Sequence[T], least: int
) -> tuple[Int[np.ndarray, "key"], Int[np.ndarray, "key"]]:
    """Return the 64-bit keys that occur `least` times or more, and their counts.

    Each span's keys are sorted and spooled. The range of possible keys is then cut into parts,
    which are counted separately to bound memory.
    """
    shares = min(len(spans) // _SPANS_A_SHARE + 1, _MOST_SHARES)
    borders = np.array([2**64 * share // shares for share in range(shares)], np.uint64)
    cuts: list[np.ndarray] = []

    def sort(span: T) -> np.ndarray:
        return np.sort(keys_in(span).view(np.uint64) * SPREAD)

    def runs() -> Iterator[np.ndarray]:
        for run in in_parallel(sort, spans):
            cuts.append(np.append(np.searchsorted(run, borders), len(run)))
            yield run

    def count(share: int) -> tuple[np.ndarray, np.ndarray]:
        parts = (
            spooled.part(run, *run_cuts[share : share + 2]) for run, run_cuts in enumerate(cuts)
        )
        keys = np.concatenate([borders[:0], *parts])
        keys.sort()
        later = keys[least - 1 :]
        common = count_distinct(later.compress(later == keys[: len(later)]))
        return (common[0] * UNSPREAD).view(np.int64), common[1] + least - 1

    spooled = SpooledArrays(runs(), np.uint64)
    keys, counts = zip(*in_parallel(count, range(shares)), strict=True)
    return np.concatenate(keys), np.concatenate(counts)


def count_distinct(items: np.ndarray) -> tuple[np.ndarray, Int[np.ndarray, "distinct"]]:
    """Return the distinct items and their counts. Unlike `bincount`, it suits huge values."""
    return np.unique(items, return_counts=True)


def count_items(
    items_in: Callable[[Span], Int[np.ndarray, "item"]], spans: Sequence[Span], size: int
) -> Int[np.ndarray, "size"]:
    """Return how often each number under `size` occurs."""
    total = np.zeros(size, np.int64)
    for items, counts in in_parallel(lambda span: count_distinct(items_in(span)), spans):
        total[items] += counts
    return total


def count_documents(
    items_in: Callable[[Span], tuple[np.ndarray, np.ndarray]], spans: Sequence[Span], size: int
) -> Int[np.ndarray, "size"]:
    """Return how many documents hold each number under `size`.

    `items_in` gives a span's items, and the document of each, counted from the span's first.
    """

    def tally(span: Span) -> tuple[np.ndarray, ...]:
        items, documents = items_in(span)
        pairs = count_distinct(documents.astype(np.int64) << 32 | items)[0]
        items, documents = pairs & (2**32 - 1), pairs >> 32
        ends = items[documents == 0], items[documents == len(span.offsets) - 2]
        return *count_distinct(items), *ends

    total, last_document = np.zeros(size, np.int64), np.full(size, -1)
    for span, (items, counts, first, last) in zip(spans, in_parallel(tally, spans), strict=True):
        total[items] += counts
        total[first] -= last_document[first] == span.documents.start
        last_document[last] = span.documents.stop - 1
    return total
