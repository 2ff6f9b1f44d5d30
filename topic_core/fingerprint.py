"""A short name for data and settings, which changes whenever they or this package do."""

import functools
import hashlib
from pathlib import Path
from typing import Any

import numpy as np

_BLOCK_BYTES = 2**26
_PACKAGES = ("topic_core", "cate_jax", "seanmf_jax")


def fingerprint(*parts: Any) -> str:
    """Hash arrays by their contents, and anything else by its `repr`."""
    digest = hashlib.sha256(_source_digest())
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
def _source_digest() -> bytes:
    """A version number would miss the changes to a checkout."""
    root = Path(__file__).parents[1]
    files = sorted(file for package in _PACKAGES for file in (root / package).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()
