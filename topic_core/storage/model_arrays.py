"""A model's arrays, in the layout of an orbax checkpoint: Zarr arrays in one OCDBT store.

Orbax copies each array whole before writing it, and when reading it trusts the folder's own
metadata. So TensorStore, which orbax is built on, writes the large arrays and reads all of them.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from topic_core.arrays.on_disk import release

_PIECE_BYTES = 2**24


def write_model_arrays(folder: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """Write a new folder. Orbax refuses arrays of size zero, so they are left out."""
    import orbax.checkpoint as ocp

    large = {name: array for name, array in arrays.items() if array.nbytes > 4 * _PIECE_BYTES}
    small = {name: array for name, array in arrays.items() if array.size}
    first_rows = {name: array[:1] for name, array in large.items()}
    checkpointer = ocp.Checkpointer(orbax_handler(), multiprocessing_options=orbax_options())
    checkpointer.save(folder.resolve(), small | first_rows)
    for marker in folder.glob("commit_success.txt"):  # orbax puts the local path in it
        marker.write_text("Checkpoint commit was successful\n", encoding="utf-8")
    for name, array in large.items():
        rows = max(_PIECE_BYTES // array[0].nbytes, 1)
        layout = {"chunks": [rows, *array.shape[1:]], "compressor": None}
        replace = {"create": True, "delete_existing": True, "metadata": layout}
        stored = _open(folder, name, array.dtype, array.shape, replace)
        for start in range(0, len(array), rows):
            piece = array[start : start + rows]
            stored[start : start + len(piece)].write(piece).result()
            release(piece)


def read_model_array(folder: Path, name: str, dtype: str, shape: Sequence[int]) -> np.ndarray:
    """Raise `ValueError` unless the folder holds all of an array of this type and shape."""
    if np.dtype(dtype).kind not in "biuf":
        raise ValueError(f"{dtype} is not a type of number")
    if not all(shape):
        return np.zeros(shape, dtype)
    whole = {"open": True, "fill_missing_data_reads": False}
    stored = _open(folder, name, np.dtype(dtype), shape, whole)
    stored[tuple(size - 1 for size in shape)].read().result()  # fail early if it is cut short
    return stored.read().result()


def orbax_options() -> Any:
    """Make orbax work in this process alone. It would otherwise wait for all those of a run."""
    import jax
    import orbax.checkpoint as ocp

    process = jax.process_index()
    return ocp.options.MultiprocessingOptions(
        primary_host=process,
        active_processes={process},
        barrier_sync_key_prefix=f"process{process}",
    )


def orbax_handler() -> Any:
    import orbax.checkpoint as ocp

    return ocp.PyTreeCheckpointHandler(
        use_compression=False, multiprocessing_options=orbax_options()
    )


def _open(folder: Path, name: str, dtype: np.dtype, shape: Sequence[int], spec: Any) -> Any:
    import tensorstore

    base = {"driver": "file", "path": f"{folder.resolve()}/"}
    store = {"driver": "ocdbt", "base": base, "path": f"{name}/"}
    spec = {"driver": "zarr", "kvstore": store, "store_data_equal_to_fill_value": True, **spec}
    return tensorstore.open(spec, dtype=dtype, shape=shape).result()
