"""Runs and groups of rows, as plain index arrays."""

import itertools
from collections.abc import Sequence

import numpy as np
import scipy.sparse
from jaxtyping import Int


def ranges(starts: Int[np.ndarray, "run"], sizes: Int[np.ndarray, "run"]) -> np.ndarray:
    """Return `arange(start, start + size)` for each run, end to end."""
    # Use a running sum of steps, because `np.repeat` holds the GIL.
    filled = np.flatnonzero(sizes > 0)
    starts, sizes = starts.take(filled).astype(np.int64), sizes.take(filled)
    steps = np.ones(sizes.sum(), np.int64)
    steps[np.cumsum(sizes) - sizes] = starts - np.pad(starts + sizes - 1, (1, 0))[:-1]
    return np.cumsum(steps, out=steps)


def offsets_of(lengths: Int[np.ndarray, "run"]) -> Int[np.ndarray, "run+1"]:
    """Return where each run starts when they lie end to end, and where the last one ends."""
    return np.append(0, np.cumsum(lengths))


def cut_evenly(
    starts: Int[np.ndarray, "run"], lengths: Int[np.ndarray, "run"], pieces: Int[np.ndarray, "run"]
) -> tuple[Int[np.ndarray, "piece"], Int[np.ndarray, "piece"]]:
    """Cut each run into its number of equal pieces, and return their starts and lengths."""
    run = np.repeat(np.arange(len(pieces)), pieces)
    place = np.arange(len(run)) - np.searchsorted(run, run)
    first, last = (at * lengths[run] // pieces[run] for at in (place, place + 1))
    return starts[run] + first, last - first


def slices_of(lengths: Int[np.ndarray, "run"], size: int) -> list[slice]:
    """Group consecutive runs into slices of about `size` in total length.

    With no runs, the result is one empty slice.
    """
    offsets = offsets_of(lengths)
    cuts = np.searchsorted(offsets[:-1], np.arange(size, offsets[-1], size))
    bounds = [0, *np.unique(cuts[cuts < len(lengths)]).tolist(), len(lengths)]
    return list(itertools.starmap(slice, itertools.pairwise(bounds)))


def indicator_columns(groups: Sequence[np.ndarray], height: int) -> scipy.sparse.csr_array:
    """Return a matrix with a column of ones for each group of rows."""
    rows, starts = np.concatenate([[], *groups]).astype(int), np.cumsum([0, *map(len, groups)])
    entries = (np.ones(len(rows), np.float32), rows, starts)
    return scipy.sparse.csc_array(entries, shape=(height, len(groups))).tocsr()


def entry_rows(matrix: scipy.sparse.csr_array) -> np.ndarray:
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
