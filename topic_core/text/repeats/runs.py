"""Find the runs of words that many documents share, by hashing each run in constant time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Int, UInt64

from topic_core.arrays.counting import SPREAD, UNSPREAD, KeyTable, count_distinct, frequent_keys
from topic_core.arrays.rows import ranges
from topic_core.arrays.spans import Span, cut_spans
from topic_core.arrays.threads import in_parallel


class Hasher:
    """Polynomial hashes modulo 2^64, under which any run's hash is a difference of two sums."""

    def __init__(self, size: int) -> None:
        self.powers, self.inverses = (
            np.cumprod(np.append(np.uint64(1), np.full(size, base))) for base in (SPREAD, UNSPREAD)
        )

    def sums(self, ids: Int[np.ndarray, "position"]) -> UInt64[np.ndarray, "position+1"]:
        sums = np.zeros(len(ids) + 1, np.uint64)
        values = sums[1:]
        np.add(ids, 2, out=values, casting="unsafe")  # an unknown word is -1, and 0 would vanish
        values *= np.uint64(0xBF58476D1CE4E5B9)
        values ^= values >> np.uint64(29)
        values *= self.powers[: len(ids)]
        return np.cumsum(sums, out=sums)


class SharedRuns(NamedTuple):
    """Each place at which a common run starts, in order."""

    starts: Int[np.ndarray, "place"]
    run: Int[np.ndarray, "place"]  # equal runs have the same number
    documents: Int[np.ndarray, "place"]  # how many hold that run


class Runs:
    """The runs of `length` ids that lie within a document."""

    def __init__(
        self, ids: Int[np.ndarray, "position"], offsets: Int[np.ndarray, "document+1"], length: int
    ) -> None:
        self.ids, self.offsets, self.length, self.spans = ids, offsets, length, cut_spans(offsets)
        self.hasher = Hasher(max((span.size for span in self.spans), default=0) + length)

    def hashes(self, span: Span) -> tuple[Int[np.ndarray, "run"], UInt64[np.ndarray, "run"]]:
        """Return the start and the hash of each run that starts in a span."""
        sums = self.hasher.sums(span.of(self.ids, self.length - 1))
        hashes = sums[self.length :] - sums[: -self.length]
        hashes *= self.hasher.inverses[: len(hashes)]
        ends = self.offsets[1:][span.documents] - span.start - self.length + 1
        starts = ranges(span.offsets[:-1], (ends.clip(max=span.size) - span.offsets[:-1]).clip(0))
        return starts + span.start, hashes.take(starts)

    def find_all(self, table: KeyTable) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield for each span the starts of the runs that a table holds, and their indices."""

        def find(span: Span) -> tuple[np.ndarray, np.ndarray]:
            starts, hashes = self.hashes(span)
            index = table.find(hashes)
            return starts[index >= 0], index[index >= 0]

        return in_parallel(find, self.spans)

    def shared(self, least: int) -> SharedRuns:
        """Locate the runs that `least` documents or more hold."""
        keys, _ = frequent_keys(lambda span: self.hashes(span)[1], self.spans, least)
        if not len(keys):
            return SharedRuns(*np.zeros((3, 0), np.int64))
        starts, run = map(np.concatenate, zip(*self.find_all(KeyTable(keys)), strict=True))
        pairs = count_distinct(np.searchsorted(self.offsets, starts, side="right") << 32 | run)[0]
        documents = np.bincount(pairs & (2**32 - 1))[run]
        return SharedRuns(*(column[documents >= least] for column in (starts, run, documents)))
