"""Replace the files that we wrote in a folder, all together, and never anyone else's.

A hidden ledger in the folder lists them. Each `purpose`, such as a model or a run's results, has
its own, so writing one never removes the other.
"""

import contextlib
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import filelock

from topic_core.errors import InputError

_LOCK = ".written.lock"


def check_writable(folder: Path, purpose: str, names: Iterable[str]) -> None:
    """Raise `InputError` if writing these files or subfolders would fail or replace a user's."""
    existing = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Choose another output folder."
        ) from error
    ours = {part for name in written_files(folder, purpose) for part in (name, *name.parents)}
    for name in map(Path, names):
        if (folder / name).exists() and name not in ours:
            raise InputError(
                f"{folder / name} exists and was not written by this command. "
                "Move it, or choose another output folder."
            )


def written_files(folder: Path, purpose: str) -> list[Path]:
    """Return the files, relative to `folder`, that the next write for this purpose replaces."""
    try:
        names = list(map(Path, json.loads(_ledger(folder, purpose).read_text(encoding="utf-8"))))
    except (OSError, ValueError, TypeError):
        return []
    for inner in [name for name in names if name.match(".written-*.json") and name.parent.parts]:
        # A model that was saved again inside this folder has files that only its own ledger knows.
        own = written_files(folder / inner.parent, inner.stem.removeprefix(".written-"))
        names += [inner.parent / name for name in own if inner.parent / name not in names]
    paths = ((name, (folder / name).resolve()) for name in names)
    return [
        name for name, path in paths if path.is_relative_to(folder.resolve()) and path.is_file()
    ]


@contextlib.contextmanager
def staged_folder(folder: Path, purpose: str) -> Iterator[Path]:
    """Yield an empty folder to write in. On success its files replace our earlier ones in `folder`.

    Until then `folder` keeps its contents, and after an error it has them back.
    """
    check_writable(folder, purpose, ())
    folder.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".staging-", dir=folder))
    try:
        (scratch / "new").mkdir()
        yield scratch / "new"
        with filelock.FileLock(folder / _LOCK):
            _swap(folder, purpose, scratch)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _swap(folder: Path, purpose: str, scratch: Path) -> None:
    """Move all old files out before any new one comes in, so that two runs never mix."""
    new = scratch / "new"
    arriving = sorted(p.relative_to(new) for p in new.rglob("*") if p.is_file() and p.name != _LOCK)
    check_writable(folder, purpose, map(str, arriving))
    leaving = written_files(folder, purpose)

    def record(names: list[Path]) -> None:
        listed = sorted({name.as_posix() for name in names})
        (scratch / "ledger").write_text(json.dumps(listed), encoding="utf-8")
        (scratch / "ledger").replace(_ledger(folder, purpose))

    record(leaving + arriving)
    moves = [(folder / name, scratch / "old" / name) for name in leaving]
    moves += [(new / name, folder / name) for name in arriving]
    started = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            started.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(started):
            if not source.exists():
                target.rename(source)
        raise
    record(arriving)
    for parent in sorted({p for name in leaving for p in name.parents[:-1]}, reverse=True):
        with contextlib.suppress(OSError):  # still in use
            (folder / parent).rmdir()


def _ledger(folder: Path, purpose: str) -> Path:
    return folder / f".written-{purpose}.json"
