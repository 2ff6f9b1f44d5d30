"""A list of texts that moves to disk when it grows large."""

import array
import bisect
import itertools
import operator
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

from topic_core.paths import scratch_file

if TYPE_CHECKING:
    import pyarrow as pa

_BATCH = 2**21


class Texts(Sequence[str]):
    """Read-only texts in Arrow's layout: their UTF-8 end to end, and where each one starts.

    They are read and not mapped, because the pages of a map would count as the process's memory.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self._file, self._lock = scratch_file(), threading.Lock()
        weakref.finalize(self, self._file.close)
        self._offsets = offsets = array.array("q", [0])
        waiting, written, end = [], 0, 0
        for text in texts:
            data = text.encode("utf-8", "replace")  # JSON can hold half of a surrogate pair
            waiting.append(data)
            end += len(data)
            offsets.append(end)
            if end - written + len(waiting) > _BATCH:
                self._file.write(b"".join(waiting))
                waiting, written = [], end
        self._file.write(b"".join(waiting))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        row = range(len(self))[index]
        return self._read(row, row + 1).decode()

    def __iter__(self) -> Iterator[str]:
        for offsets, data in self._batches():
            yield from (data[start:end].decode() for start, end in itertools.pairwise(offsets))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Texts | list):
            return NotImplemented
        return len(self) == len(other) and all(map(operator.eq, self, other))

    def __reduce__(self) -> tuple[Any, ...]:
        return Texts, (list(self),)

    def __repr__(self) -> str:
        return f"Texts({len(self):,} texts, {self._offsets[-1]:,} bytes)"

    def arrow_batches(self) -> Iterator["pa.LargeStringArray"]:
        """Yield the texts in order, in arrays of about 2 MB. No text is ever split."""
        import pyarrow as pa

        for offsets, data in self._batches():
            buffers = pa.py_buffer(offsets), pa.py_buffer(data)
            yield pa.LargeStringArray.from_buffers(len(offsets) - 1, *buffers)

    def _batches(self) -> Iterator[tuple[array.array, bytes]]:
        start = 0
        while start < len(self):
            base = self._offsets[start]
            most = min(len(self), start + _BATCH // 8)  # empty texts take room too
            end = bisect.bisect_left(self._offsets, base + _BATCH, start + 1, most)
            offsets = [offset - base for offset in self._offsets[start : end + 1]]
            yield array.array("q", offsets), self._read(start, end)
            start = end

    def _read(self, start: int, end: int) -> bytes:
        with self._lock:
            self._file.seek(self._offsets[start])
            return self._file.read(self._offsets[end] - self._offsets[start])
