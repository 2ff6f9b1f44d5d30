"""All the devices of a run, on one host or many, as one mesh axis."""

from typing import Any, TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from topic_core.errors import InputError

AXIS = "devices"

_Tree = TypeVar("_Tree")


def device_mesh(count: int = 0) -> Mesh:
    """Return a mesh of the first `count` devices, or of all."""
    if count > jax.device_count() or (jax.process_count() > 1 and 0 < count < jax.device_count()):
        raise InputError(f"Cannot run on {count} devices: this run has {jax.device_count()}.")
    return Mesh(np.array(jax.devices()[: count or None]), (AXIS,))


def replicate(tree: _Tree, mesh: Mesh) -> _Tree:
    """Give each device a copy of host arrays, which must be the same in every process."""
    return _place(tree, NamedSharding(mesh, PartitionSpec()))


def split_rows(tree: _Tree, mesh: Mesh) -> _Tree:
    """Give each device an equal share of the rows of host arrays."""
    return _place(tree, NamedSharding(mesh, PartitionSpec(AXIS)))


def to_host(tree: _Tree) -> _Tree:
    """Return whole NumPy arrays in every process. All the processes must call it together."""

    def fetch(array: Any) -> np.ndarray:
        if isinstance(array, jax.Array) and not array.is_fully_addressable:
            return multihost_utils.process_allgather(array, tiled=True)
        return np.asarray(array)

    return jax.tree.map(fetch, tree)


def from_first_process(tree: _Tree) -> _Tree:
    """Return process 0's arrays in every process, so that all take the same decisions."""
    return to_host(multihost_utils.broadcast_one_to_all(tree)) if jax.process_count() > 1 else tree


def text_from_first_process(text: str) -> str:
    """`from_first_process` for text, whose length the other processes do not know."""
    data = np.frombuffer(text.encode(), np.uint8)
    size = int(from_first_process(np.int32(len(data))))
    return from_first_process(np.resize(data, size)).tobytes().decode()


def _place(tree: _Tree, sharding: NamedSharding) -> _Tree:
    def place(array: Any) -> jax.Array:
        array = np.asarray(array)
        return jax.make_array_from_callback(array.shape, sharding, array.__getitem__)

    return jax.tree.map(place, tree)
