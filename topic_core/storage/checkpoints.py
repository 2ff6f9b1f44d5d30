"""Keep the latest state of long work on disk, so that a killed run can go on from there."""

import contextlib
import json
import os
import re
import shutil
import time
import uuid
import warnings
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import filelock
import jax
import numpy as np

from topic_core.array_files import read_arrays, write_arrays
from topic_core.arrays.devices import from_first_process, to_host
from topic_core.fingerprint import fingerprint
from topic_core.paths import user_path
from topic_core.storage.checksums import folder_checksums
from topic_core.storage.json_files import write_json

_SECONDS_BETWEEN = 40  # under a minute, with time to spare for the steps in hand and the writing
_MOST_COPIED = 2**28  # bytes
_CHECKSUMS = "checksums.json"
_OURS = re.compile(r"checkpoint-[0-9a-f]{32}")
# Another run holds the lock, or has finished and is removing the folder that it lies in.
_TAKEN = (filelock.Timeout, FileNotFoundError, FileExistsError)

_Tree = TypeVar("_Tree")


class Checkpoints:
    """The checkpoints of one piece of work, which its `inputs` identify. Use it in a `with`.

    With no `folder` it does nothing. Of several processes only the first touches the disk, but all
    must make the same calls.
    """

    def __init__(self, folder: str | os.PathLike[str] | None, *inputs: Any) -> None:
        self.enabled = folder is not None
        self._folder: Path | None = None
        self._last = time.monotonic()
        self._writing: Future[None] | None = None
        self._exits = contextlib.ExitStack()
        if folder is not None and jax.process_index() == 0:
            versions = (jax.__version__, np.__version__, jax.default_backend())
            own = user_path(folder) / f"checkpoint-{fingerprint(versions, *inputs)}"
            with contextlib.suppress(*_TAKEN):
                self._exits.enter_context(filelock.FileLock(own / "lock", timeout=0))
                self._pool = self._exits.enter_context(ThreadPoolExecutor(1))
                self._folder = own

    def __enter__(self) -> "Checkpoints":
        return self

    def __exit__(self, *_: Any) -> None:
        with self._exits:
            self._wait()

    @property
    def due(self) -> bool:
        """Whether to save now, so that a kill loses under a minute."""
        late = np.bool_(time.monotonic() - self._last > _SECONDS_BETWEEN)
        return self.enabled and bool(from_first_process(late))

    @property
    def busy(self) -> bool:
        """Whether `save` would have to wait for the last checkpoint to be written."""
        writing = np.bool_(self._writing is not None and not self._writing.done())
        return self.enabled and bool(from_first_process(writing))

    def restore(self, like: _Tree) -> _Tree | None:
        """Return the last tree saved, as NumPy arrays in the structure and shapes of `like`."""
        if not self.enabled:
            return None
        leaves, structure = jax.tree.flatten(like)
        stored: dict[str, np.ndarray] = {}
        for number in self._numbers()[-1:]:
            assert self._folder
            stored = _read_if_whole(self._folder / str(number))
        if not from_first_process(np.bool_(bool(stored))):
            return None
        arrays = [
            stored[str(index)] if str(index) in stored else np.zeros(leaf.shape, leaf.dtype)
            for index, leaf in enumerate(leaves)
        ]
        return jax.tree.unflatten(structure, from_first_process(arrays))

    def save(self, tree: Any) -> None:
        """Write a tree of arrays, in the background if memory allows. The last stays until then."""
        if not self.enabled:
            return
        self._wait()
        leaves = jax.tree.leaves(to_host(tree))
        if self._folder:
            # On a CPU the leaves are the very memory that the next step overwrites.
            waits = jax.default_backend() == "cpu" and sum(x.nbytes for x in leaves) > _MOST_COPIED
            arrays = {str(at): x if waits else x.copy() for at, x in enumerate(leaves) if x.size}
            self._writing = self._pool.submit(self._write, self._folder, arrays)
            if waits:
                self._wait()
        self._last = time.monotonic()

    def _numbers(self) -> list[int]:
        names = [path.name for path in self._folder.iterdir()] if self._folder else []
        return sorted(int(name) for name in names if name.isdecimal())

    def _write(self, folder: Path, arrays: dict[str, np.ndarray]) -> None:
        draft = folder / f"draft-{uuid.uuid4().hex}"
        try:
            write_arrays(draft / "arrays", arrays)
            write_json(draft / _CHECKSUMS, folder_checksums(draft / "arrays"))
            draft.rename(folder / str(max(self._numbers(), default=0) + 1))
        finally:
            kept = {"lock", *map(str, self._numbers()[-1:])}
            for path in folder.iterdir():
                if path.name not in kept:
                    shutil.rmtree(path, ignore_errors=True)

    def _wait(self) -> None:
        writing, self._writing = self._writing, None
        if writing and (error := writing.exception()):  # a full disk must not cost the run
            reason = str(error).splitlines()[0][:200]
            warnings.warn(f"Could not write a checkpoint, and went on: {reason}", stacklevel=3)


def _read_if_whole(folder: Path) -> dict[str, np.ndarray]:
    """Orbax would take altered bytes in an array for its values."""
    try:
        whole = json.loads((folder / _CHECKSUMS).read_bytes()) == folder_checksums(
            folder / "arrays"
        )
    except (OSError, ValueError):
        return {}
    return read_arrays(folder / "arrays") if whole else {}


def remove_checkpoints(folder: Path) -> None:
    """Remove the checkpoints in a folder that no running process holds, and it too if empty."""
    with contextlib.suppress(OSError):  # it is still in use, or another run has removed it
        for own in list(folder.iterdir()):
            if _OURS.fullmatch(own.name):
                with contextlib.suppress(*_TAKEN), filelock.FileLock(own / "lock", timeout=0):
                    shutil.rmtree(own, ignore_errors=True)
        folder.rmdir()
