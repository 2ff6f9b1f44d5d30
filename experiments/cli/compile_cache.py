"""Keep compiled code between runs, in JAX's persistent cache and under its own bound."""

import contextlib
import os
import warnings
from pathlib import Path

_MOST_BYTES = 2**25  # before each write JAX reads the age of every entry, so more would slow it


def use_compile_cache(folder: Path) -> None:
    """Call this before JAX is imported. A folder that the user has chosen is left to JAX."""
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    if "JAX_COMPILATION_CACHE_DIR" in os.environ:
        return
    # JAX compiles afresh where the cache is full, locked or damaged, and warns for each function.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
    with contextlib.suppress(OSError):  # a read-only home only costs time
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # what is in it gets run
        for entry in folder.glob("*-cache"):  # one that a kill cut short would stop all writes
            if not entry.with_name(entry.name.removesuffix("cache") + "atime").exists():
                entry.unlink()
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
        os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(_MOST_BYTES))
