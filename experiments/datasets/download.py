"""Find a data set's files, or download them once and verify them."""

import dataclasses
import hashlib
import sys
import types
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import pooch

from experiments.datasets.archives import read_members
from topic_core import Documents, InputError, read_documents
from topic_core.paths import cache_home, user_path

_TIMEOUT_SECONDS = 15


@dataclasses.dataclass(frozen=True)
class Archive:
    """A remote file, packed or not, pinned by its git blob id or by its SHA-256."""

    url: str
    blob_id: str = ""
    sha256: str = ""
    max_bytes: int = 2**28  # a longer download is broken off
    saved_as: str = ""  # where the address does not end in the file's name

    @property
    def name(self) -> str:
        return self.saved_as or self.url.rpartition("/")[2]

    def matches(self, path: Path) -> bool:
        header = f"blob {path.stat().st_size}\0".encode()
        digest = hashlib.sha256() if self.sha256 else hashlib.sha1(header)
        with path.open("rb") as file:
            actual = hashlib.file_digest(file, lambda: digest).hexdigest()
        return actual == (self.sha256 or self.blob_id)


def data_folder(dataset: str, data_dir: str) -> Path:
    """Return `data_dir`'s subfolder for the data set, or else `data_dir`, or else the cache."""
    if not data_dir:
        return cache_home() / "data" / dataset
    folder = user_path(data_dir)
    if folder.is_file():
        raise InputError(f"--data_dir must be a folder. Give the one that holds {folder.name}.")
    return folder / dataset if (folder / dataset).is_dir() else folder


def prepared(folder: Path, columns: Sequence[str]) -> Documents | None:
    """Read the folder's docs.tsv or docs.tsv.gz, if it has one, in place of the source's files."""
    for path in (folder / "docs.tsv", folder / "docs.tsv.gz"):
        if path.is_file():
            return read_documents(path, "text", list(columns))
    return None


def source_files(
    archive: Archive, folder: Path, wanted: Callable[[PurePosixPath], bool], count: int
) -> tuple[list[tuple[PurePosixPath, bytes]], dict[str, Any]]:
    """Return an archive's wanted files in order of name, and where they came from.

    Without the archive, `folder` may hold them unpacked, but then all `count` of them.
    """
    loose = [path for path in folder.rglob("*") if wanted(PurePosixPath(path)) and path.is_file()]
    if loose and not any(folder.rglob(archive.name)):
        if len(loose) != count:
            raise InputError(
                f"{folder} holds {len(loose):,} files of {archive.name}, which has {count:,}. "
                "Unpack it again, or give the archive itself."
            )
        files = [(PurePosixPath(path), path.read_bytes()) for path in loose]
        return sorted(files), {"path": str(folder), "verified": False}
    path, verified = obtain(archive, folder)
    if not (files := sorted(read_members(path, wanted))):
        raise InputError(f"{path} does not hold the data set's files. Delete it and run again.")
    return files, {"path": str(path), "verified": verified}


def obtain(archive: Archive, folder: Path) -> tuple[Path, bool]:
    """Return the file, from under `folder` or else downloaded there, and whether it is verified.

    A user's own copy may differ from the pinned one, and is then used as unverified.
    """
    copies = sorted(path for path in folder.rglob(archive.name) if path.is_file())
    for path in copies:
        if archive.matches(path):
            return path, True
    if len(copies) > 1:
        raise InputError(f"{folder} holds several {archive.name}. Point --data_dir at one.")
    return (copies[0], False) if copies else (download(archive, folder), True)


def download(archive: Archive, folder: Path) -> Path:
    """Put the archive in `folder`. Nothing is left there unless it arrived whole."""
    advice = (
        f"Get {archive.url} another way and put it at {folder / archive.name}, or in a folder "
        "given as --data_dir. The demo, --config=sotu_topics, needs no network."
    )

    def fetch(url: str, partial: str, store: Any) -> None:
        """Pooch has no bound on size, and does not know git's blob ids."""
        with Path(partial).open("wb") as file:

            def write(block: bytes) -> None:
                if file.tell() + len(block) > archive.max_bytes:
                    raise OSError(f"it is over the limit of {archive.max_bytes:,} bytes")
                file.write(block)

            get = pooch.HTTPDownloader(
                sys.stderr.isatty(), chunk_size=2**16, timeout=_TIMEOUT_SECONDS
            )
            get(url, types.SimpleNamespace(write=write, flush=file.flush), store)
        if not archive.matches(Path(partial)):
            raise InputError(f"The download of {archive.name} failed its checksum. {advice}")

    store = pooch.create(
        folder, "", registry={archive.name: None}, urls={archive.name: archive.url}
    )
    try:
        return Path(store.fetch(archive.name, downloader=fetch))
    except OSError as error:
        raise InputError(f"Could not download {archive.name} ({error}). {advice}") from error
