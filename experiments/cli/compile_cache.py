"""Keep compiled code between runs, in JAX's persistent cache."""

import contextlib
import os
import warnings
from pathlib import Path

_MOST_BYTES = 2**28
_MOST_ENTRIES = 1000


def use_compile_cache(folder: Path) -> None:
    """Call this before JAX is imported. A folder that the user has chosen is left to JAX."""
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    if "JAX_COMPILATION_CACHE_DIR" in os.environ:
        return
    # JAX compiles afresh where the cache is full, locked or damaged, and warns for each function.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
    with contextlib.suppress(OSError):  # a read-only home only costs time
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # what is in it gets run
        _tidy(folder)
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
        os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(_MOST_BYTES))


def _tidy(folder: Path) -> None:
    """Remove half-written entries, and the least recently used of too many.

    JAX writes `key-cache` and then `key-atime`, and before each write reads every entry's time. So
    one entry cut short by a kill or a full disk would stop all later writes, and many slow them.
    """
    names = set(os.listdir(folder))  # noqa: PTH208
    keys = {name.removesuffix("-cache") for name in names if name.endswith("-cache")}
    whole = [key for key in keys if f"{key}-atime" in names]
    with contextlib.suppress(FileNotFoundError):  # another run is removing some too
        if len(whole) > _MOST_ENTRIES:
            whole.sort(key=lambda key: (folder / f"{key}-atime").stat().st_mtime)
            del whole[: -_MOST_ENTRIES * 3 // 4]
        for key in keys.difference(whole):
            (folder / f"{key}-cache").unlink()
            (folder / f"{key}-atime").unlink(missing_ok=True)
