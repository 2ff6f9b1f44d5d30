"""The latest checkpoint of one fit on disk, kept by orbax's `CheckpointManager`."""

import contextlib
import json
import re
import shutil
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import jax
import numpy as np

from topic_core.arrays.devices import from_first_process, text_from_first_process
from topic_core.fingerprint import code_fingerprint, fingerprint
from topic_core.storage.model_arrays import orbax_handler, orbax_options

_OURS = re.compile(r"checkpoint-[0-9a-f]{32}")
# Another run holds the lock, or has finished and is removing the folder that it lies in.
_TAKEN = (filelock.Timeout, FileNotFoundError, FileExistsError)
_SPARE = {"spare": np.zeros(1)}  # orbax refuses a tree of no arrays


class CheckpointFolder:
    """Holds a tree of arrays and JSON values. Does nothing if another run has the lock."""

    def __init__(self, parent: Path, *inputs: Any) -> None:
        versions = (jax.__version__, np.__version__, jax.default_backend())
        name = fingerprint(versions, code_fingerprint("topic_core"), *inputs)
        self._folder = parent.resolve() / f"checkpoint-{name}"
        self._lock = filelock.FileLock(self._folder / "lock", timeout=0, thread_local=False)
        self._manager: Any = None  # made when needed, as orbax is slow to import
        if jax.process_index() == 0:
            with contextlib.suppress(*_TAKEN):
                self._lock.acquire()

    @property
    def is_idle(self) -> bool:
        """Whether `write` would not have to wait for the last checkpoint."""
        writing = bool(self._manager and self._manager.is_saving_in_progress())
        return not from_first_process(np.bool_(writing))

    def read(self) -> dict[str, Any]:
        """Return the last tree that was written whole, or an empty one, in every process."""
        outline, arrays = self._restore() if self._lock.is_locked else ("{}", {})

        def fill(entry: dict[str, Any]) -> Any:
            if "array" not in entry:
                return entry
            blank = np.zeros(entry["shape"], entry["dtype"])
            array = np.asarray(arrays.get(entry["array"], blank), blank.dtype)
            # As bytes, since JAX would narrow 64-bit numbers on their way to another process.
            shared = from_first_process(array.ravel().view(np.uint8)) if array.size else array
            return np.array(shared).view(blank.dtype).reshape(blank.shape)

        return json.loads(text_from_first_process(outline), object_hook=fill)

    def write(self, tree: dict[str, Any]) -> None:
        """Write in the background. The last checkpoint stays until this one is whole."""
        if not self._lock.is_locked:
            return
        import orbax.checkpoint as ocp

        arrays: dict[str, np.ndarray] = {}

        def set_aside(array: np.ndarray) -> dict[str, Any]:
            name = str(len(arrays)) if array.size else ""  # orbax refuses an empty array
            arrays.update({name: np.asarray(array)} if name else {})
            return {"array": name, "dtype": array.dtype.str, "shape": array.shape}

        outline = json.dumps(tree, default=set_aside)
        record = {"outline": outline, "checksum": _checksum(outline, arrays)}
        items = {
            "record": ocp.args.JsonSave(record),
            "arrays": ocp.args.PyTreeSave(arrays | _SPARE),
        }
        with self._going_on():
            manager = self._open()
            manager.save(max(manager.all_steps(), default=0) + 1, args=ocp.args.Composite(**items))

    def close(self) -> None:
        with self._going_on():
            if self._manager:
                self._manager.close()
        self._lock.release()

    def _restore(self) -> tuple[str, dict[str, np.ndarray]]:
        if any(path.name.isdecimal() for path in self._folder.iterdir()):
            with contextlib.suppress(Exception):  # orbax has errors of many kinds for damage
                saved = self._open().restore(None)
                outline, arrays = saved["record"]["outline"], saved["arrays"]
                if _checksum(outline, arrays) == saved["record"]["checksum"]:
                    return outline, arrays
        return "{}", {}

    def _open(self) -> Any:
        import orbax.checkpoint as ocp

        if self._manager is None:
            alone = orbax_options()
            options = ocp.CheckpointManagerOptions(
                max_to_keep=1,
                create=False,
                cleanup_tmp_directories=True,
                multiprocessing_options=alone,
            )
            handlers = {
                "record": ocp.JsonCheckpointHandler(multiprocessing_options=alone),
                "arrays": orbax_handler(),
            }
            self._manager = ocp.CheckpointManager(
                self._folder, options=options, item_handlers=handlers
            )
        return self._manager

    @contextlib.contextmanager
    def _going_on(self) -> Iterator[None]:
        """Turn a failure to write, such as a full disk, into a warning. The fit continues."""
        try:
            yield
        except Exception as error:
            reason = str(error).partition("\n")[0][:200]
            warnings.warn(f"Could not write a checkpoint, and went on: {reason}", stacklevel=2)


def _checksum(outline: str, arrays: dict[str, np.ndarray]) -> int:
    """Return a CRC-32 of a checkpoint, because orbax does not detect corrupted array data."""
    crc = zlib.crc32(outline.encode())
    for name in sorted(arrays.keys() - _SPARE.keys()):
        crc = zlib.crc32(np.ascontiguousarray(arrays[name]).data, crc)
    return crc


def remove_checkpoints(folder: Path) -> None:
    """Remove the checkpoints in a folder that no running process holds, and it too if empty."""
    with contextlib.suppress(OSError):  # it is still in use, or another run has removed it
        for run in list(folder.iterdir()):
            if _OURS.fullmatch(run.name):
                with contextlib.suppress(*_TAKEN), filelock.FileLock(run / "lock", timeout=0):
                    shutil.rmtree(run, ignore_errors=True)
        folder.rmdir()
