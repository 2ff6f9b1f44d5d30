"""Resume a killed fit by running it again, and skipping the work whose results were saved.

A fit does the same pieces of work in the same order each time, so a piece is known by its place:
"2.0" is the first piece inside the third. A finished piece replaces those inside it. So a piece
must have no effect but its result; in particular, it may not draw from a shared generator.
"""

import contextlib
import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import jax
import numpy as np

from topic_core.arrays.devices import to_host
from topic_core.storage.checkpoints import Checkpoints

_State = TypeVar("_State")


class Journal:
    """Results are arrays and what JSON can hold. A tuple of any kind comes back as a list."""

    def __init__(self, checkpoints: Checkpoints | None = None) -> None:
        self._checkpoints = checkpoints or Checkpoints(None)
        self._entries: dict[str, Any] = _restore(self._checkpoints)
        self._on_disk = bool(self._entries)
        self._place = [0]

    def once(self, work: Callable[[], Any]) -> Any:
        """Return what `work` returns, or what it returned before the kill."""
        with self._piece() as key:
            return self._entries[key] if key in self._entries else self._finish(key, work())

    def loop(
        self,
        calls: Iterable[int],
        begin: Callable[[], _State],
        advance: Callable[[_State, int], _State],
        finish: Callable[[_State], Any],
        place: Callable[[Any], _State],
        stop: Callable[[_State], bool] = lambda _: False,
    ) -> Any:
        """`once` for work that can be saved after each call of `advance`, which gets an entry of
        `calls`. `place` rebuilds a saved state.
        """
        with self._piece() as key:
            if key in self._entries:
                return self._entries[key]
            first, state = self._entries.pop(f"{key}.state", (0, None))
            state = place(state) if first else begin()
            self._forget_inside(key)
            for index, entry in itertools.islice(enumerate(calls), first, None):
                if stop(state):
                    break
                state = advance(state, entry)
                if self._checkpoints.due:
                    self._save({f"{key}.state": (index + 1, to_host(state))})
            return self._finish(key, finish(state))

    def close(self) -> None:
        """Save the end of a long fit, as labelling and writing its results take a while too."""
        if self._on_disk:
            self._save({})

    @contextlib.contextmanager
    def _piece(self) -> Iterator[str]:
        key = ".".join(map(str, self._place))
        self._place.append(0)
        try:
            yield key
        finally:
            self._place.pop()
            self._place[-1] += 1

    def _finish(self, key: str, result: Any) -> Any:
        # As it would be read back, since the order of an array in memory can change its sums.
        result = jax.tree.map(
            lambda x: np.asarray(x, order="C") if isinstance(x, np.ndarray | jax.Array) else x,
            result,
        )
        if self._checkpoints.enabled:
            self._forget_inside(key)
            self._entries[key] = result
            if self._checkpoints.due:
                self._save({})
        return result

    def _forget_inside(self, key: str) -> None:
        self._entries = {k: v for k, v in self._entries.items() if not k.startswith(f"{key}.")}

    def _save(self, unfinished: dict[str, Any]) -> None:
        contents: list[np.ndarray] = []

        def set_aside(array: np.ndarray) -> dict[str, Any]:
            contents.append(array.ravel().view(np.uint8))
            return {"array": len(contents) - 1, "dtype": array.dtype.str, "shape": array.shape}

        tree = json.dumps(self._entries | unfinished, default=set_aside)
        header = np.frombuffer(json.dumps([[*map(len, contents)], tree]).encode(), np.uint8)
        self._checkpoints.save([np.array([len(header)], np.int32), header, *contents])
        self._on_disk = True


def _restore(checkpoints: Checkpoints) -> dict[str, Any]:
    """Read in three goes, as every process must know an array's size before it can receive it."""
    found = checkpoints.restore([np.zeros(1, np.int32)]) or []
    if not found:
        return {}

    def read_on(sizes: Iterable[int]) -> list[np.ndarray]:
        return checkpoints.restore([*found, *(np.zeros(n, np.uint8) for n in sizes)]) or []

    found = read_on(found[0])
    sizes, tree = json.loads(found[1].tobytes())
    contents = read_on(sizes)[2:]

    def fill(entry: dict[str, Any]) -> Any:
        if "array" not in entry:
            return entry
        return np.array(contents[entry["array"]].view(entry["dtype"])).reshape(entry["shape"])

    return json.loads(tree, object_hook=fill)
