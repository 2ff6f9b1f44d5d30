"""Resume a killed fit by running it again, and skipping the work whose results were saved.

A fit does the same pieces of work in the same order each time, so a piece is known by its place:
"2.0" is the first piece inside the third. A finished piece replaces those inside it. So a piece
must have no effect but its result; in particular, it may not draw from a shared generator.
"""

import contextlib
import itertools
import os
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import jax
import numpy as np

from topic_core.arrays.devices import from_first_process, to_host
from topic_core.paths import user_path
from topic_core.storage.checkpoint_folder import CheckpointFolder

_SECONDS_BETWEEN = 40  # under a minute, with time to spare for the steps in hand and the writing

_State = TypeVar("_State")
_Call = TypeVar("_Call")


class Checkpoints:
    """The saved results of one fit, which its `inputs` identify. With no `folder` it saves nothing.

    Results are arrays and what JSON can hold. A tuple of any kind comes back as a list. Of several
    processes only the first touches the disk, but all must make the same calls.
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None, *inputs: Any) -> None:
        self._store = None if folder is None else CheckpointFolder(user_path(folder), *inputs)
        self._results = self._store.read() if self._store else {}
        self.resumed = self._slow = bool(self._results)
        self._place, self._last_save = [0], time.monotonic()

    @property
    def due(self) -> bool:
        """Whether to save now, so that a kill loses under a minute."""
        late = np.bool_(time.monotonic() - self._last_save > _SECONDS_BETWEEN)
        return bool(self._store and from_first_process(late))

    def once(self, work: Callable[[], Any]) -> Any:
        """Return what `work` returns, or what it returned before the kill."""
        with self._piece() as key:
            return self._results[key] if key in self._results else self._finish(key, work())

    def loop(
        self,
        calls: Iterable[_Call],
        begin: Callable[[], _State],
        advance: Callable[[_State, _Call], _State],
        finish: Callable[[_State], Any],
        place: Callable[[Any], _State],
        stop: Callable[[_State], bool] = lambda _: False,
        milestone: Callable[[_Call], bool] = lambda _: False,
    ) -> Any:
        """`once` for work that can be saved after each call of `advance`.

        Args:
            calls: What `advance` gets beside the state, an entry a call.
            begin: Returns the first state.
            advance: Returns the next state.
            finish: Returns the result of the last state.
            place: Puts a saved state back on the devices.
            stop: Whether the remaining calls are needless.
            milestone: Whether to save after a call in any case, if that means no waiting.
        """
        with self._piece() as key:
            if key in self._results:
                return self._results[key]
            first, state = self._results.pop(f"{key}.state", (0, None))
            state = place(state) if first else begin()
            self._forget_inside(key)
            for done, call in itertools.islice(enumerate(calls, 1), first, None):
                if stop(state):
                    break
                state = advance(state, call)
                if (due := self.due) or (self._store and milestone(call) and self._store.is_idle):
                    self._slow |= due
                    self._save({f"{key}.state": (done, to_host(state))})
            return self._finish(key, finish(state))

    def save_end(self) -> None:
        """Save the end of a slow fit, as labelling and writing its results take a while too."""
        if self._slow:
            self._save({})

    def close(self) -> None:
        if self._store:
            self._store.close()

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
        # Convert to C-ordered NumPy arrays, as a restored result would be. Memory order can change
        # how sums round, and a resumed fit must match an uninterrupted one.
        result = jax.tree.map(
            lambda x: np.asarray(x, order="C") if isinstance(x, np.ndarray | jax.Array) else x,
            result,
        )
        if self._store:
            self._forget_inside(key)
            self._results[key] = result
            if self.due:
                self._slow = True
                self._save({})
        return result

    def _forget_inside(self, key: str) -> None:
        self._results = {k: v for k, v in self._results.items() if not k.startswith(f"{key}.")}

    def _save(self, unfinished: dict[str, Any]) -> None:
        assert self._store
        self._store.write(self._results | unfinished)
        self._last_save = time.monotonic()
