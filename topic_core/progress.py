"""What long work shows on stderr, and its wall-clock seconds by stage."""

import contextlib
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any


class Timer:
    """`with timer("train"): ...` adds the block's duration to `timer.seconds["train"]`."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextlib.contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[stage] = self.seconds.get(stage, 0.0) + time.perf_counter() - start


def progress_bar(
    description: str, shown: bool, items: Iterable[Any] | None = None, **options: Any
) -> Any:
    """Return a tqdm bar. It draws seldom where stderr is a log file."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else 5
    return tqdm(items, description, disable=not shown, mininterval=interval, **options)
