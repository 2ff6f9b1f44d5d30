"""Hash runs of words, each in constant time."""

from collections.abc import Iterator, Sequence

import numpy as np
from jaxtyping import Int, UInt64

from topic_core.arrays.counting import SPREAD, UNSPREAD, KeyTable
from topic_core.arrays.on_disk import ranges
from topic_core.arrays.spans import Span
from topic_core.arrays.threads import in_parallel
from topic_core.text.words.splitting import Words

RUN = 12  # words in the shortest boilerplate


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


class Runs:
    """The runs of `RUN` words that lie within a document."""

    def __init__(self, words: Words, spans: Sequence[Span]) -> None:
        self.words, self.spans = words, spans
        self.hasher = Hasher(max((span.size for span in spans), default=0) + RUN)

    def hashes(self, span: Span) -> tuple[Int[np.ndarray, "run"], UInt64[np.ndarray, "run"]]:
        """Return the start and the hash of each run that starts in a span."""
        sums = self.hasher.sums(span.of(self.words.ids, RUN - 1))
        hashes = sums[RUN:] - sums[:-RUN]
        hashes *= self.hasher.inverses[: len(hashes)]
        ends = self.words.offsets[1:][span.documents] - span.start - RUN + 1
        starts = ranges(span.offsets[:-1], (ends.clip(max=span.size) - span.offsets[:-1]).clip(0))
        return starts + span.start, hashes.take(starts)

    def find_all(self, table: KeyTable) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield for each span the starts of the runs that a table holds, and their indices."""

        def find(span: Span) -> tuple[np.ndarray, np.ndarray]:
            starts, hashes = self.hashes(span)
            index = table.find(hashes)
            return starts[index >= 0], index[index >= 0]

        return in_parallel(find, self.spans)
