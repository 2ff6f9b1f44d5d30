"""Work on all cores, with bounded memory."""

import collections
import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

T = TypeVar("T")
R = TypeVar("R")
_MOST_THREADS = 16  # each takes memory, and more would only wait for the interpreter


def in_parallel(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on threads, in order, with only a few items under way at a time."""
    items, threads = iter(items), min(pa.cpu_count(), _MOST_THREADS)
    head = list(itertools.islice(items, 2))
    if len(head) < 2:
        yield from map(function, head)
        return
    waiting: collections.deque[Future[R]] = collections.deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in itertools.chain(head, items):
            waiting.append(pool.submit(function, item))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
