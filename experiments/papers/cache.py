"""Results that are computed once: in memory, and in a folder if the user names one."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from topic_core.paths import user_path
from topic_core.storage.output_folder import check_writable


class Cache:
    """An entry is named after `scope`, which describes the input, and after its own `key`."""

    def __init__(self, folder: str, scope: Any) -> None:
        self._folder = user_path(folder) if folder else None
        self._scope = repr(scope)
        self._held: dict[str, dict[str, np.ndarray]] = {}
        if self._folder:
            check_writable(self._folder, "cache", ())

    def value(self, key: tuple[Any, ...], compute: Callable[[], Any]) -> Any:
        """Return something that JSON can hold."""
        return _from_json(self._entry(key, lambda: {"value": _to_json(compute())})["value"])

    def rows(
        self, key: tuple[Any, ...], terms: Sequence[str], compute: Callable[[], np.ndarray]
    ) -> Float[np.ndarray, "vocab column"]:
        """Return a matrix with a row for each term. Rows are kept by term, not by number."""
        entry = self._entry(key, lambda: {"terms": _to_json(terms), "rows": np.float32(compute())})
        places = {term: row for row, term in enumerate(_from_json(entry["terms"]))}
        return np.pad(entry["rows"], ((0, 1), (0, 0)))[[places.get(term, -1) for term in terms]]

    def _entry(self, key: tuple[Any, ...], compute: Callable[[], Any]) -> dict[str, np.ndarray]:
        digest = hashlib.sha256(f"{self._scope} {key!r}".encode()).hexdigest()
        name = f"{key[0]}-{digest[:24]}.npz"
        if name not in self._held:
            self._held[name] = _stored(self._folder / name, compute) if self._folder else compute()
        return self._held[name]


def _stored(path: Path, compute: Callable[[], Any]) -> dict[str, np.ndarray]:
    if not path.is_file():
        arrays = compute()
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:  # whole or not at all
            np.savez(Path(scratch, path.name), **arrays)
            Path(scratch, path.name).replace(path)
    with np.load(path) as stored:
        return dict(stored)


def _to_json(value: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def _from_json(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())
