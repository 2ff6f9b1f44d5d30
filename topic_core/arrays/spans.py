"""Work through a corpus a span at a time. A span may end inside a document."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from topic_core.arrays.on_disk import read

_SPAN_WORDS = 2**18


class Span(NamedTuple):
    """Positions `start:stop` of a corpus, which lie in `documents`."""

    start: int
    stop: int
    documents: slice
    offsets: Int[np.ndarray, "document+1"]  # of those documents, from `start` and cut to the span

    @property
    def size(self) -> int:
        return self.stop - self.start

    def of(self, array: np.ndarray, ahead: int = 0) -> np.ndarray:
        """Return a copy of the span's entries, and of up to `ahead` more."""
        return read(array, self.start, self.stop + ahead)

    def document_at(self, places: Int[np.ndarray, "place"]) -> Int[np.ndarray, "place"]:
        """Return the document at each place, both counted from the span's start."""
        return np.searchsorted(self.offsets, places, side="right") - 1


def cut_spans(
    offsets: Int[np.ndarray, "document+1"], move: Callable[[int], int] = int
) -> list[Span]:
    """Cover the corpus with spans of equal size, whose borders `move` may shift."""
    total = int(offsets[-1])
    cuts = sorted({0, *map(move, range(_SPAN_WORDS, total, _SPAN_WORDS)), total})
    spans = []
    for start, stop in itertools.pairwise(cuts):
        first, last = (np.searchsorted(offsets, [start, stop - 1], side="right") - 1).tolist()
        clipped = np.clip(offsets[first : last + 2].astype(np.int64), start, stop) - start
        spans.append(Span(start, stop, slice(first, last + 1), clipped))
    return spans
