"""Refuse to compute in a process that was forked after JAX had started.

A fork copies none of JAX's threads, so the first computation would wait for them for ever.
"""

import os
import sys

from topic_core.errors import InputError

_inherited_jax = False


def require_working_jax() -> None:
    if _inherited_jax:
        raise InputError(
            "This process was forked from one in which JAX was running, and JAX cannot work in "
            "it. Start workers with multiprocessing.get_context('spawn') or with joblib."
        )


def _after_fork() -> None:
    global _inherited_jax
    backends = sys.modules.get("jax._src.xla_bridge")  # JAX has no public way to ask
    _inherited_jax = bool(backends and backends.backends_are_initialized())


if hasattr(os, "register_at_fork"):  # Windows never forks
    os.register_at_fork(after_in_child=_after_fork)
