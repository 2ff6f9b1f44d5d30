"""Named arrays in an orbax folder, written and read by one process alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np


def write_arrays(folder: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """Write a new folder, which appears only once it is whole. No array may be of size zero."""
    _checkpointer().save(folder.resolve(), dict(arrays))
    for marker in folder.glob("commit_success.txt"):  # it names the folder, and models get shared
        marker.write_text("Checkpoint commit was successful\n", encoding="utf-8")


def read_arrays(folder: Path) -> dict[str, np.ndarray]:
    return {k: np.asarray(v) for k, v in _checkpointer().restore(folder.resolve()).items()}


def _checkpointer() -> Any:
    import jax
    import orbax.checkpoint as ocp

    own = jax.process_index()  # orbax would otherwise wait for all the processes of a run
    alone = ocp.options.MultiprocessingOptions(
        primary_host=own, active_processes={own}, barrier_sync_key_prefix=f"process{own}"
    )
    handler = ocp.PyTreeCheckpointHandler(use_compression=False, multiprocessing_options=alone)
    return ocp.Checkpointer(handler, multiprocessing_options=alone)
