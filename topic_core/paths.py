"""Where files are: the paths that users type, the cache, and scratch space."""

import os
import tempfile
from pathlib import Path
from typing import IO

import platformdirs

from topic_core.errors import InputError

_IN_MEMORY = 2**26


def user_path(typed: str | os.PathLike[str]) -> Path:
    """Expand a leading `~`, unless it is part of a name that exists, such as `~draft.txt`."""
    path = Path(os.path.expanduser(typed))  # noqa: PTH111 (`Path` raises for an unknown user)
    if str(path).startswith("~") and not os.path.lexists(path.parts[0]):
        raise InputError(f"{path} names no user's home or file. For your own home, write ~/.")
    if "\0" in str(path):
        raise InputError(f"{str(path)!r} is not a path.")
    return path


def cache_home() -> Path:
    """Return the folder of compiled code, prepared text and downloads."""
    return platformdirs.user_cache_path("cate-jax")


def scratch_file() -> IO[bytes]:
    """Return a buffer that becomes a nameless file when large, so that no kill leaves it behind."""
    on_disk = "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK)  # /tmp may be memory
    return tempfile.SpooledTemporaryFile(_IN_MEMORY, dir="/var/tmp" if on_disk else None)
