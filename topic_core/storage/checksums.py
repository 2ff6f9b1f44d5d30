"""Tell whether a file is still the one that we wrote."""

import functools
import zlib
from pathlib import Path

_WORTH_REMEMBERING = 2**24
_known: dict[tuple[int, ...], str] = {}


def checksum(path: Path) -> str:
    """Return a file's size and CRC-32. A large file is read once for as long as it is unchanged."""
    status = path.stat()
    key = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)
    if key in _known:
        return _known[key]
    crc = 0
    with path.open("rb") as file:
        for block in iter(functools.partial(file.read, 2**20), b""):
            crc = zlib.crc32(block, crc)
    digest = f"{status.st_size}:{crc:08x}"
    if status.st_size > _WORTH_REMEMBERING:
        _known[key] = digest
    return digest


def has_checksum(path: Path, expected: str) -> bool:
    same_size = path.is_file() and expected.startswith(f"{path.stat().st_size}:")
    return same_size and checksum(path) == expected


def folder_checksums(folder: Path) -> dict[str, str]:
    """Return the checksum of every file under a folder, by its path from there."""
    files = sorted(filter(Path.is_file, folder.rglob("*")))
    return {file.relative_to(folder).as_posix(): checksum(file) for file in files}
