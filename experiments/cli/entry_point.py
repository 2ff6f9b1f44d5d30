"""Run a command, and end it with one message and no traceback where the user can mend it."""

import gc
import logging
import os
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from typing import NoReturn

from experiments.cli.compile_cache import use_compile_cache
from experiments.cli.terminal import guard_terminal
from topic_core.errors import InputError
from topic_core.paths import cache_home


def run_command(main: Callable[[Sequence[str]], None]) -> NoReturn:
    """Call `main` with the command's arguments, and exit."""
    use_compile_cache(cache_home() / "compiled")
    guard_terminal()
    _quieten_orbax()
    gc.set_threshold(200_000)  # imports and rows make many objects and little garbage
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        _fail("\nInterrupted.", 130)
    except (InputError, OSError) as error:
        _fail(f"Error: {error}")
    except Exception as error:
        if isinstance(error, MemoryError) or "RESOURCE_EXHAUSTED" in str(error):  # as JAX says it
            _fail("Error: Out of memory. Raise --min_count, use fewer documents, or add memory.")
        _fail(traceback.format_exc().rstrip())
    gc.freeze()  # and none needs collecting on the way out
    sys.exit(0)


def _quieten_orbax() -> None:
    """When a write fails, each of its threads prints a traceback. We report the error once."""
    for name in ("absl", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    sys.unraisablehook = lambda _: None
    threading.excepthook = lambda _: None


def _fail(message: str, status: int = 1) -> NoReturn:
    print(message, file=sys.stderr, flush=True)
    if (jax := sys.modules.get("jax")) and jax.distributed.is_initialized():
        sys.stdout.flush()
        os._exit(status)  # at exit, JAX would wait for the other processes, which wait for this one
    sys.exit(status)
