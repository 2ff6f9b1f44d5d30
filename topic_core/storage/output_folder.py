"""Replace the files that we wrote in a folder, all together, and never anyone else's.

A hidden ledger in the folder lists them with their checksums, so a file that the user has changed
is no longer ours. Each `purpose`, such as a model or a run's results, has its own ledger, so
writing one never removes the other. A scratch folder is made, put in place, recovered and removed
only under the folder's lock.
"""

import contextlib
import errno
import json
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

import filelock

from topic_core.errors import InputError
from topic_core.storage.checksums import folder_checksums, has_checksum

_LOCK = ".written.lock"
_LEDGER = re.compile(r"\.written-(\w+)\.json")
_SCRATCH = re.compile(r"\.staging-(\w+)-[0-9a-f]{32}")
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_Entries = list[tuple[Path, str]]  # a name within the folder, and its checksum


def check_writable(folder: Path, purpose: str, names: Iterable[str]) -> None:
    """Raise `InputError` if writing these files or subfolders would fail or replace a user's."""
    try:
        existing = next(p for p in (folder, *folder.absolute().parents) if os.path.lexists(p))
        tempfile.TemporaryFile(dir=existing).close()
        folder.exists()  # raises if the name is too long
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Choose another output folder."
        ) from error
    if folder.is_dir():
        with filelock.FileLock(folder / _LOCK):
            _recover(folder)
            _refuse_others(folder, purpose, map(Path, names))


def written_files(folder: Path, purpose: str) -> list[Path]:
    """Return the files, relative to `folder`, that the next write for this purpose replaces."""
    entries = _entries(folder, _ledger(folder, purpose))
    ours = (n for n, crc in entries if _LEDGER.fullmatch(n.name) or has_checksum(folder / n, crc))
    return [name for name in dict.fromkeys(ours) if (folder / name).is_file()]


def listed_files(folder: Path) -> set[Path]:
    """Return the files that we wrote in a folder for any purpose, changed since or not."""
    return {
        name for ledger in folder.glob(".written-*.json") for name, _ in _entries(folder, ledger)
    }


@contextlib.contextmanager
def staged_folder(folder: Path, purpose: str) -> Iterator[Path]:
    """Yield an empty folder to write in. On success its files replace our earlier ones in `folder`.

    Until then `folder` keeps its contents, and after an error it has them back.
    """
    check_writable(folder, purpose, ())
    scratch = folder / f".staging-{purpose}-{uuid.uuid4().hex}"
    new, alive = scratch / "new", filelock.FileLock(scratch / "alive")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder / _LOCK):
            new.mkdir(parents=True)
            alive.acquire()
        yield new
        arriving = {n: crc for n, crc in folder_checksums(new).items() if Path(n).name != _LOCK}
        with filelock.FileLock(folder / _LOCK):
            _recover(folder)
            try:
                _refuse_others(folder, purpose, map(Path, arriving))
            except InputError as error:
                if purpose != "results":  # the caller still holds what it tried to save
                    raise
                kept = new.rename(folder / f"new-{scratch.name[-8:]}")
                raise InputError(f"{error} This run's results are in {kept}.") from error
            (scratch / "draft").write_text(json.dumps(arriving), encoding="utf-8")
            (scratch / "draft").replace(scratch / "plan")
            _swap(folder, purpose, scratch)
    except OSError as error:
        if error.errno in NO_ROOM:
            raise OSError(error.errno, os.strerror(error.errno), str(folder)) from error
        raise
    finally:
        if os.path.lexists(scratch):
            with filelock.FileLock(folder / _LOCK):
                shutil.rmtree(scratch, ignore_errors=True)
        alive.release()


def _refuse_others(folder: Path, purpose: str, names: Iterable[Path]) -> None:
    ours = set(written_files(folder, purpose))
    listed = {name for name, _ in _entries(folder, _ledger(folder, purpose))}
    our_folders = {parent for name in listed for parent in name.parents}
    for name in names:
        for entry in {name} | {inner for inner in listed if name in inner.parents}:
            path = folder / entry
            is_ours = entry in ours or (entry in our_folders and path.is_dir())
            if os.path.lexists(path) and not is_ours:
                cause = "has been changed since it was" if entry in listed else "exists and was not"
                raise InputError(
                    f"{path} {cause} written by this command. "
                    "Move it, or choose another output folder."
                )
        for parent in (folder / parent for parent in name.parents[:-1]):
            if parent.is_symlink() or parent.is_file():
                raise InputError(f"{parent} is in the way. Move it, or choose another folder.")


def _swap(folder: Path, purpose: str, scratch: Path) -> None:
    """Move all old files out before any new one comes in, so that two runs never mix.

    After a kill at any point, calling this again finishes the work.
    """
    ledger, arriving = _ledger(folder, purpose), _entries(folder, scratch / "plan")
    waiting = [name for name, _ in arriving if (scratch / "new" / name).is_file()]
    leaving = written_files(folder, purpose) if len(waiting) == len(arriving) else []
    moves = [(folder / name, scratch / "old" / name) for name in leaving]
    moves += [(scratch / "new" / name, folder / name) for name in waiting]
    started = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(target):  # else the user has put a file there since the kill
                started.append((source, target))
                source.rename(target)
        (scratch / "plan").replace(ledger)
    except BaseException:
        for source, target in reversed(started if (scratch / "plan").exists() else []):
            if not source.exists():
                target.rename(source)
        raise
    for parent in sorted({p for name in leaving for p in name.parents[:-1]}, reverse=True):
        with contextlib.suppress(OSError):  # still in use
            (folder / parent).rmdir()


def _recover(folder: Path) -> None:
    """Clear up after killed runs. One that had written everything gets its files put in place."""
    for scratch in folder.glob(".staging-*"):
        if (named := _SCRATCH.fullmatch(scratch.name)) and not scratch.is_symlink():
            with contextlib.suppress(filelock.Timeout), filelock.FileLock(scratch / "alive", 0):
                if (scratch / "plan").is_file():
                    _swap(folder, named[1], scratch)
                shutil.rmtree(scratch, ignore_errors=True)


def _entries(folder: Path, ledger: Path) -> _Entries:
    """Read a ledger, less any names that lead through a link or out of the folder."""
    try:
        listed = [(Path(n), str(crc)) for n, crc in json.loads(ledger.read_bytes()).items()]
        root = folder.resolve()
        entries = [
            (n, crc) for n, crc in listed if not n.anchor and (root / n).resolve() == root / n
        ]
    except (OSError, ValueError, AttributeError, RuntimeError):
        return []
    # A model that was saved again inside this folder has files that only its own ledger knows.
    nested = [n for n, _ in entries if _LEDGER.fullmatch(n.name) and n.parent.parts]
    for inner in nested if ledger.parent == folder else []:
        entries += [
            (inner.parent / n, c) for n, c in _entries(folder / inner.parent, folder / inner)
        ]
    return entries


def _ledger(folder: Path, purpose: str) -> Path:
    return folder / f".written-{purpose}.json"


def users_files(folder: Path, ours: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Yield the files under a folder, but for hidden ones and the results of earlier runs."""
    ours |= {folder / name for name in listed_files(folder)}
    for entry in list(os.scandir(folder)):
        if not entry.name.startswith(".") and (path := folder / entry.name) not in ours:
            yield from users_files(path, ours) if entry.is_dir(follow_symlinks=False) else [path]
