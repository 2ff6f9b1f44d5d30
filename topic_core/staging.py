"""Replace the files that we wrote in a folder, all together, and never anyone else's."""

import contextlib
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import filelock

from topic_core.errors import InputError

_LEDGER = ".written.json"
_LOCK = ".written.lock"


def check_writable(folder: Path, names: Iterable[str]) -> None:
    """Raise `InputError` if writing these files or subfolders would fail or replace a user's."""
    existing = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Choose another output folder."
        ) from error
    ours = {part for name in _read_ledger(folder) for part in (name, *name.parents)}
    for name in map(Path, names):
        if (folder / name).exists() and name not in ours:
            raise InputError(
                f"{folder / name} exists and was not written by this program. "
                "Move it, or choose another output folder."
            )


def is_written(folder: Path, inner: Path) -> bool:
    """Tell whether the next write to `folder` would replace files at or under `inner`."""
    return any((folder / name).resolve().is_relative_to(inner) for name in _read_ledger(folder))


@contextlib.contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder to write in. On success its files replace our earlier ones in `folder`.

    Until then `folder` keeps its contents, and after an error it has them back.
    """
    check_writable(folder, ())
    folder.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".staging-", dir=folder))
    try:
        (scratch / "new").mkdir()
        yield scratch / "new"
        with filelock.FileLock(folder / _LOCK):
            _swap(folder, scratch / "new", scratch / "old")
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _swap(folder: Path, new: Path, retired: Path) -> None:
    """Move all old files out before any new one comes in, so that two runs never mix."""
    arriving = sorted(path.relative_to(new) for path in new.rglob("*") if path.is_file())
    arriving = [name for name in arriving if name.name not in (_LEDGER, _LOCK)]
    check_writable(folder, map(str, arriving))
    leaving = [name for name in _read_ledger(folder) if (folder / name).is_file()]
    _write_ledger(folder, leaving + arriving, new.parent)
    moves = [(folder / name, retired / name) for name in leaving]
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
    _write_ledger(folder, arriving, new.parent)
    for parent in sorted({p for name in leaving for p in name.parents[:-1]}, reverse=True):
        with contextlib.suppress(OSError):  # still in use
            (folder / parent).rmdir()


def _read_ledger(folder: Path) -> list[Path]:
    try:
        names = map(Path, json.loads((folder / _LEDGER).read_text(encoding="utf-8")))
    except (OSError, ValueError):
        return []
    return [name for name in names if (folder / name).resolve().is_relative_to(folder.resolve())]


def _write_ledger(folder: Path, names: list[Path], scratch: Path) -> None:
    listed = sorted({name.as_posix() for name in names})
    (scratch / _LEDGER).write_text(json.dumps(listed), encoding="utf-8")
    (scratch / _LEDGER).replace(folder / _LEDGER)
