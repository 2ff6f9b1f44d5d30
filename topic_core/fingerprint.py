"""A short name for data and settings, which changes whenever they do."""

import functools
import hashlib
import importlib
from pathlib import Path
from typing import Any

import numpy as np

_BLOCK_BYTES = 2**26


def fingerprint(*parts: Any) -> str:
    """Hash arrays by their contents, and anything else by its `repr`."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(repr((part.dtype, part.shape)).encode())
            flat, size = part.reshape(-1), _BLOCK_BYTES // part.itemsize
            for start in range(0, len(flat), size):
                digest.update(np.ascontiguousarray(flat[start : start + size]).data)
        else:
            digest.update(f"{part!r}\0".encode(errors="backslashreplace"))
    return digest.hexdigest()[:32]


@functools.cache
def code_fingerprint(*packages: str) -> str:
    """Hash the source of these packages. A version number would miss the changes to a checkout."""
    folders = (Path(importlib.import_module(package).__path__[0]) for package in packages)
    files = (file for folder in folders for file in sorted(folder.rglob("*.py")))
    return fingerprint(np.frombuffer(b"".join(file.read_bytes() for file in files), np.uint8))
