"""Arrays that move to disk when they grow large, and ways to read them without keeping them.

A page of a memory map counts as the process's memory from its first use until it is released.
"""

import ctypes
import mmap
import sys
from collections.abc import Iterable
from typing import IO

import numpy as np
import numpy.typing as npt
import pyarrow as pa
from jaxtyping import Int

from topic_core.arrays.rows import ranges
from topic_core.errors import InputError
from topic_core.paths import scratch_file

_MEMORY_BYTES = 2**25
_REGION = 2**22  # entries that `gather` reads between releases
_HUGE_PAGE = 2**21  # reading one byte may bring a page of this size into memory


class Spool:
    """A one-dimensional array that is written piece by piece.

    Its file has no name, so it goes with the last array that uses it, however the process ends.
    """

    def __init__(self, dtype: npt.DTypeLike) -> None:
        self._dtype, self._size = np.dtype(dtype), 0
        self._pieces: list[np.ndarray] = []
        self._file: IO[bytes] | None = None

    def append(self, piece: np.ndarray) -> None:
        self._pieces.append(np.ascontiguousarray(piece, self._dtype))
        self._size += len(piece)
        if self._size * self._dtype.itemsize <= _MEMORY_BYTES:
            return
        try:
            self._file = self._file or scratch_file()
            self._file.fileno()  # which moves it to disk
            self._file.writelines(piece.data for piece in self._pieces)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"Cannot write the corpus's tokens to a temporary file: {error.strerror}. They "
                "need about 20 bytes a word. Free some space, or set TMPDIR to another folder."
            ) from error
        self._pieces.clear()

    def finish(self) -> np.ndarray:
        """Return the whole array: a read-only map if it is large."""
        if self._file is None:
            return np.concatenate([np.zeros(0, self._dtype), *self._pieces])
        with self._file:
            return map_file(self._file).view(self._dtype)


class SpooledArrays:
    """Arrays of one type, kept in a spool until each is read again by its number."""

    def __init__(self, arrays: Iterable[np.ndarray], dtype: npt.DTypeLike) -> None:
        spool, self._bounds = Spool(dtype), [0]
        for array in arrays:
            spool.append(array)
            self._bounds.append(self._bounds[-1] + len(array))
        self._all = spool.finish()

    def __getitem__(self, number: int) -> np.ndarray:
        return read(self._all, *self._bounds[number : number + 2])

    def part(self, number: int, start: int, stop: int) -> np.ndarray:
        return read(self._all, self._bounds[number] + start, self._bounds[number] + stop)


def map_file(file: IO[bytes]) -> np.ndarray:
    """Return a file's bytes as a read-only array, which outlives the open file."""
    return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)


def read(array: np.ndarray, start: int, stop: int) -> np.ndarray:
    """Return a copy of `array[start:stop]`, and release its pages if it is mapped."""
    view = array[start:stop]
    copy = np.array(view)
    release(view)
    return copy


def gather(
    array: np.ndarray, starts: Int[np.ndarray, "run"], sizes: Int[np.ndarray, "run"]
) -> np.ndarray:
    """Return these runs of an array one after another, releasing its pages on the way."""
    if len(starts) and np.array_equal(starts[1:], (starts + sizes)[:-1]):
        return read(array, starts[0], starts[-1] + sizes[-1])
    gathered, targets = np.empty(sizes.sum(), array.dtype), np.cumsum(sizes) - sizes
    order = np.argsort(starts)
    for runs in np.split(order, np.flatnonzero(np.diff(starts[order] // _REGION)) + 1):
        if len(runs):
            gathered[ranges(targets[runs], sizes[runs])] = array[ranges(starts[runs], sizes[runs])]
            release(array[starts[runs[0]] : (starts[runs] + sizes[runs]).max()])
    return gathered


def release(view: np.ndarray) -> None:
    """Hand back the pages under a view of a read-only map. Any other array is left alone."""
    owner = view.base
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj  # type: ignore[assignment]
    if not (isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED") and view.size):
        return
    whole = np.frombuffer(owner, np.uint8)
    if not whole.flags.writeable:
        start = view.ctypes.data - whole.ctypes.data
        first = max(start // _HUGE_PAGE - 1, 0) * _HUGE_PAGE
        owner.madvise(mmap.MADV_DONTNEED, first, start - first + view.nbytes + _HUGE_PAGE)


def return_free_memory() -> None:
    """Make Arrow and malloc return freed memory to the system, rather than keep it per thread."""
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
