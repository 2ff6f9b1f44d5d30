"""How X lies on the devices: padded with zeros, and with its columns dealt out among them."""

import dataclasses
from typing import Any

import numpy as np
import scipy.sparse
from jax.sharding import Mesh

from topic_core.arrays.devices import replicate, split_rows
from topic_core.arrays.shapes import bucket, dense_side, pad_to
from topic_core.arrays.sparse import LANES, SparseMatrix

_LEAST_SIDE = 4096  # so that all small corpora share their compiled programs
# Each compiled call allocates its scratch memory afresh, which is slow when that is large. So one
# call runs several solver rounds, but for at most about ten seconds on a CPU, because checkpoints
# are saved only between calls.
_MOST_ROUNDS = 10
_MOST_WORK = 4e11
_SPARSE_COST = 20  # of a non-zero, in dense multiplications


@dataclasses.dataclass(frozen=True)
class Layout:
    """The padded sizes of X and its factors. The padding stays zero and changes no result."""

    mesh: Mesh
    terms: int
    columns: int  # on each device
    width: int  # the number of topics, rounded up to a multiple of `LANES`

    @classmethod
    def of(cls, shape: tuple[int, ...], dense: bool, num_topics: int, mesh: Mesh) -> "Layout":
        sides = shape[0], -(-shape[1] // mesh.size)
        terms, columns = (dense_side(n) if dense else bucket(n, _LEAST_SIDE) for n in sides)
        return cls(mesh, terms, columns, padded(num_topics))

    def split(self, matrix: scipy.sparse.sparray | np.ndarray) -> Any:
        """Give column j to device j mod n, which spreads the denser columns of S evenly."""
        count, shape = self.mesh.size, (self.terms, self.columns)
        blocks = [matrix[:, first::count] for first in range(count)] if count > 1 else [matrix]
        if isinstance(matrix, np.ndarray):
            return split_rows(np.vstack([pad_to(block, shape) for block in blocks]), self.mesh)
        return split_rows(SparseMatrix.end_to_end(blocks, shape), self.mesh)

    def calls(self, matrix: Any, rounds: int) -> list[int]:
        """Return how many of the `rounds` each compiled call runs. `matrix` is from `split`."""
        dense = not isinstance(matrix, SparseMatrix)
        entries = matrix.size if dense else _SPARSE_COST * matrix.by_row.values.size
        work = self.width * (entries + (self.columns * self.mesh.size + self.terms) * self.width)
        size = int(np.clip(_MOST_WORK / work, 1, _MOST_ROUNDS))
        return [min(size, rounds - done) for done in range(0, rounds, size)]

    def share(self, array: np.ndarray, width: int = 0) -> Any:
        """Pad the last two axes, of terms and topics, and give each device a copy."""
        shape = (*array.shape[:-2], self.terms, width or self.width)
        return replicate(pad_to(array, shape), self.mesh)


def padded(num_topics: int) -> int:
    return num_topics + -num_topics % LANES
