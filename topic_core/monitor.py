"""Timing, progress and checkpoints, which a fit passes down to its stages."""

import contextlib
import dataclasses
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import jax

from topic_core.progress import Timer, progress_bar
from topic_core.storage.checkpoints import Checkpoints

T = TypeVar("T")


@dataclasses.dataclass(frozen=True)
class Monitor:
    progress: bool = False
    timer: Timer = dataclasses.field(default_factory=Timer)
    checkpoints: Checkpoints = dataclasses.field(default_factory=Checkpoints)

    @contextlib.contextmanager
    def resuming(self, folder: str | os.PathLike[str] | None, *inputs: Any) -> Iterator["Monitor"]:
        """Yield this monitor with checkpoints in `folder`, for the work that `inputs` identify."""
        with self.timer("checkpoint"):
            checkpoints = Checkpoints(folder, *inputs)
        with contextlib.closing(checkpoints):
            if checkpoints.resumed:
                self.say("Going on from a checkpoint.")
            yield dataclasses.replace(self, checkpoints=checkpoints)
            checkpoints.save_end()

    def run(self, stage: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a jitted function, and time its compilation apart from its work."""
        with self.timer("compile"):
            compiled = function.lower(*arguments).compile()  # type: ignore[attr-defined]
        with self.timer(stage):
            return jax.block_until_ready(compiled(*arguments))

    def bar(self, description: str, items: Iterable[T]) -> Iterable[T]:
        """Iterate with a progress bar, which appears only if the stage is slow."""
        return progress_bar(description, self.progress, items, delay=2, leave=False)

    def say(self, line: str) -> None:
        if self.progress:
            print(line, file=sys.stderr)

    def warn(self, line: str) -> None:
        """Say what even a quiet run must not hide."""
        if self.progress:
            self.say(line)
        else:
            warnings.warn(line, stacklevel=3)
