"""Wall-clock seconds by stage."""

import contextlib
import time
from collections.abc import Iterator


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
