"""Read the files in a zip or tar archive, without unpacking it."""

import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from topic_core import limits
from topic_core.errors import InputError


def read_members(
    path: Path, wanted: Callable[[PurePosixPath], bool]
) -> Iterator[tuple[PurePosixPath, bytes]]:
    """Yield the name and contents of each wanted regular file of a zip or tar archive.

    Nothing is extracted, so no name or link in an archive decides where anything is written.
    """
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as zipped:
                _check_size(path, sum(entry.file_size for entry in zipped.infolist()))
                for entry in zipped.infolist():
                    if not entry.is_dir() and wanted(name := PurePosixPath(entry.filename)):
                        with zipped.open(entry) as file:
                            yield name, file.read(entry.file_size)
            return
        with tarfile.open(path) as tar:
            unpacked = 0
            for member in tar:
                _check_size(path, unpacked := unpacked + member.size)
                is_wanted = member.isfile() and wanted(name := PurePosixPath(member.name))
                if is_wanted and (stream := tar.extractfile(member)):
                    yield name, stream.read()
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError) as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise InputError(f"{path} is damaged ({cause}). Delete it and run again.") from error


def member_names(path: Path) -> list[PurePosixPath]:
    """Return the names of an archive's regular files, and read none of them."""
    names: list[PurePosixPath] = []

    def note(name: PurePosixPath) -> bool:
        names.append(name)
        return False

    list(read_members(path, note))
    return names


def _check_size(path: Path, unpacked: int) -> None:
    limits.WHOLE_FILE.check(unpacked, f"{path}, when unpacked,")
    limits.check_unpacked(unpacked, path.stat().st_size, path)
