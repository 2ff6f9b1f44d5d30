"""Compile training once, in shapes that similar corpora share."""

import dataclasses
import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from cate_jax.config import Config
from cate_jax.embedding.batches import Stream
from cate_jax.embedding.step import (
    State,
    compiled_steps,
    init,
    init_state,
    make_optimisers,
    static_settings,
    traced_settings,
)
from topic_core.arrays.shapes import bucket

_CPU_OPTIONS: dict[str, Any] = {"xla_cpu_prefer_vector_width": 512}


class Programs(NamedTuple):
    start: Callable[[int], tuple[State, jax.Array]]  # from a seed, the first state and the key
    advance: Callable[..., tuple[State, jax.Array]]  # `train_steps`


def compile_programs(
    stream: Stream, passages: int, terms: np.ndarray, config: Config, mesh: Mesh
) -> Programs:
    """Compile the functions that start and advance training.

    The state's tables are padded to rounded sizes. Training leaves the padding rows unchanged.
    """
    on_cpu = jax.default_backend() == "cpu"
    precision = config.precision.replace("auto", "float32" if on_cpu else "bfloat16")
    traced = traced_settings(config)
    config = static_settings(dataclasses.replace(config, seed=0, precision=precision))
    options = _CPU_OPTIONS if on_cpu else None
    sizes = (len(stream.keep_below), bucket(passages), len(terms))
    start = _starter(sizes, config, mesh).trace(0)
    everywhere = NamedSharding(mesh, PartitionSpec())
    state, key = jax.tree.map(
        lambda leaf: jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, sharding=everywhere),
        start.out_info,
    )
    with ThreadPoolExecutor(1) as pool:  # XLA compiles one program while Python traces the other
        compiled_start = pool.submit(start.lower().compile)
        inputs = (state, stream, terms, key, 0, 0, traced)
        advance = compiled_steps.lower(*inputs, config=config, mesh=mesh).compile(options)
        return Programs(compiled_start.result(), lambda *given: advance(*given, traced))


@functools.lru_cache(16)
def _starter(sizes: tuple[int, int, int], config: Config, mesh: Mesh) -> Any:
    def start(seed: int) -> tuple[State, jax.Array]:
        key = jax.random.key(seed)
        return init_state(init(key, *sizes, config), make_optimisers(config, 1)), key

    return jax.jit(start, out_shardings=NamedSharding(mesh, PartitionSpec()))
