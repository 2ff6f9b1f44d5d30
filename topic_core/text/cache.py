"""Token stores that are kept between runs, each in one file that is named by its key.

A file holds its arrays, then JSON that describes them, then that JSON's size and checksum. It
gets its name only when it is whole. The cache is never needed, so a failure to use it is a miss.
"""

import contextlib
import json
import os
import re
import struct
import tempfile
import time
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from topic_core.arrays.on_disk import map_file, read
from topic_core.arrays.threads import in_parallel
from topic_core.errors import InputError
from topic_core.paths import cache_home, user_path

FOLDER_VARIABLE = "CATE_JAX_TEXT_CACHE"
SIZE_VARIABLE = "CATE_JAX_TEXT_CACHE_GB"
_OURS = re.compile(r"[0-9a-f]{32}\.(tokens|\w+\.partial)")
_FOOTER = struct.Struct("<QI")
_BLOCK_BYTES = 2**22
_ALIGNMENT = 64
_ABANDONED_SECONDS = 600


class Entry(NamedTuple):
    arrays: Mapping[str, np.ndarray]  # each of one dimension
    details: Any  # anything that JSON can hold


def cache_folder() -> Path | None:
    """Return where the cache is, or `None` if it is turned off."""
    chosen = os.environ.get(FOLDER_VARIABLE, "")
    if chosen.lower() in ("off", "0", "false", "no", "none") or not _most_bytes():
        return None
    return user_path(chosen) if chosen else cache_home() / "text"


def _most_bytes() -> float:
    typed = os.environ.get(SIZE_VARIABLE) or "10"
    if not re.fullmatch(r"\d*\.?\d+", typed):
        raise InputError(f"{SIZE_VARIABLE} must be a number of gigabytes, not {typed!r}.")
    return float(typed) * 1e9


def load_entry(folder: Path, key: str) -> Entry | None:
    """Return an entry with its arrays mapped, or `None` if it is absent or fails its checksums."""
    path = folder / f"{key}.tokens"
    try:
        with path.open("rb") as file:
            data = map_file(file)
        size, checksum = _FOOTER.unpack(data[-_FOOTER.size :].data)
        described = read(data, max(len(data) - _FOOTER.size - size, 0), len(data) - _FOOTER.size)
        header = json.loads(described.tobytes()) if zlib.crc32(described.data) == checksum else {}
        if header.get("key") != key:
            return None
        arrays = {}
        for name, (dtype, start, stop, checksums) in header["arrays"].items():
            if [crc for _, crc in _blocks(data[start:stop])] != checksums:
                return None
            arrays[name] = data[start:stop].view(dtype)
    except (OSError, ValueError, struct.error):
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return Entry(arrays, header["details"])


def save_entry(folder: Path, key: str, entry: Entry) -> None:
    """Add an entry if there is room, in place of those that were used longest ago."""
    room = _most_bytes() - sum(array.nbytes for array in entry.arrays.values())
    if room < 0:
        return
    with contextlib.suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _evict(folder, room)
        handle, partial = tempfile.mkstemp(".partial", f"{key}.", folder)
        try:
            with os.fdopen(handle, "wb") as file:
                _write(file, key, entry)
            Path(partial).replace(folder / f"{key}.tokens")
        finally:
            Path(partial).unlink(missing_ok=True)
        _evict(folder, _most_bytes())


def _write(file: IO[bytes], key: str, entry: Entry) -> None:
    layout = {}
    for name, array in entry.arrays.items():
        file.write(bytes(-file.tell() % _ALIGNMENT))
        start, checksums = file.tell(), []
        for block, checksum in _blocks(array.view(np.uint8)):
            file.write(block.data)
            checksums.append(checksum)
        layout[name] = (array.dtype.str, start, file.tell(), checksums)
    header = json.dumps({"key": key, "arrays": layout, "details": entry.details}).encode()
    file.write(header + _FOOTER.pack(len(header), zlib.crc32(header)))


def _blocks(data: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
    def checked(start: int) -> tuple[np.ndarray, int]:
        block = read(data, start, start + _BLOCK_BYTES)
        return block, zlib.crc32(block.data)

    return in_parallel(checked, range(0, len(data), _BLOCK_BYTES))


def _evict(folder: Path, room: float) -> None:
    """Keep the newest entries that fit. A run that has mapped a deleted one can go on using it."""
    ours = {}
    for path in folder.iterdir():
        if _OURS.fullmatch(path.name):
            with contextlib.suppress(FileNotFoundError):  # another run may be evicting too
                ours[path] = path.lstat()
    for path, status in sorted(ours.items(), key=lambda item: -item[1].st_mtime):
        if path.suffix == ".partial":
            wanted = time.time() - status.st_mtime < _ABANDONED_SECONDS
        else:
            room -= status.st_size
            wanted = room >= 0
        if not wanted:
            path.unlink(missing_ok=True)
