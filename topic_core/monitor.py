"""Timing, progress and checkpoints, passed down to the stages of a fit."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import jax
import tqdm

from seanmf_jax.journal import Journal
from topic_core.progress import Timer

T = TypeVar("T")


@dataclasses.dataclass(frozen=True)
class Monitor:
    progress: bool = False
    timer: Timer = dataclasses.field(default_factory=Timer)
    journal: Journal = dataclasses.field(default_factory=Journal)

    def run(self, stage: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a jitted function, and time its compilation apart from its work."""
        with self.timer("compile"):
            compiled = function.lower(*arguments).compile()  # type: ignore[attr-defined]
        with self.timer(stage):
            return jax.block_until_ready(compiled(*arguments))

    def bar(self, description: str, items: Iterable[T]) -> Iterable[T]:
        """Iterate with a progress bar, which appears only if the stage is slow."""
        return tqdm.tqdm(items, description, disable=not self.progress, delay=2, leave=False)
