"""LMNN's fixed neighbourhoods, found in memory linear in the number of samples."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from seanmf_jax.matrices.building import Rows

_BLOCK_ENTRIES = 2**22


class Neighbours(NamedTuple):
    """Each sample's nearest others; -1 where a label has too few to fill the row."""

    targets: Int[np.ndarray, "sample target"]  # with the same label
    impostors: Int[np.ndarray, "sample impostor"]  # with another label


def find_neighbours(
    samples: Rows, labels: Int[np.ndarray, "sample"], targets: int, impostors: int
) -> Neighbours:
    count = samples.shape[0]
    squares = (samples * samples).sum(axis=1)
    transposed = samples.T if isinstance(samples, np.ndarray) else samples.T.tocsr()
    size = max(1, _BLOCK_ENTRIES // count)
    blocks = []
    for first in range(0, count, size):
        rows = np.arange(first, min(first + size, count))
        products = samples[rows] @ transposed
        # Each row's own squared length is left out, as it does not change the order.
        distances = squares - 2 * (
            products if isinstance(products, np.ndarray) else products.toarray()
        )
        distances[rows - first, rows] = np.inf
        same = labels[rows, None] == labels
        blocks.append(
            (
                _nearest(np.where(same, distances, np.inf), targets),
                _nearest(np.where(same, np.inf, distances), impostors),
            )
        )
    return Neighbours(*map(np.concatenate, zip(*blocks, strict=True)))


def _nearest(distances: Float[np.ndarray, "row sample"], count: int) -> Int[np.ndarray, "row near"]:
    count = min(count, distances.shape[1])
    nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
    found = np.isfinite(np.take_along_axis(distances, nearest, axis=1))
    return np.where(found, nearest, -1).astype(np.int32)
