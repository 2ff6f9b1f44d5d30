"""The product of a sparse matrix with a dense one, fast under ``jit``, ``vmap`` and ``grad``.

XLA has a native CPU kernel for ``BCSR @ dense`` and for nothing else: a transpose, a batch axis
or a backward pass falls back to gathers and scatters, several times slower. So the transpose is
stored too, and every case is turned into that one product.
"""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse
from jax.experimental.sparse import BCSR
from jaxtyping import Array, Float, Int

from topic_core.arrays.shapes import bucket

# The CPU kernel is 2 to 5 times faster when each dense row fills whole vector registers.
LANES = 8
_CHUNK = 2**17  # non-zeros that a GPU or TPU multiplies at once; storage is a multiple of this
_MOST_NON_ZEROS = 3 * 2**29  # the last bucket under 2^31


class _Rows(NamedTuple):
    """Compressed rows. The entries after `starts[-1]` are zeros, and belong to no row."""

    values: Float[Array, "entry"]
    columns: Int[Array, "entry"]
    starts: Int[Array, "row+1"]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class SparseMatrix:
    """A constant sparse matrix X, for ``X @ dense`` and ``X.T @ dense``.

    Gradients and batch axes belong to the dense operand; X itself is data.
    """

    by_row: _Rows
    by_column: _Rows

    @classmethod
    def from_scipy(cls, matrix: scipy.sparse.sparray | scipy.sparse.spmatrix) -> "SparseMatrix":
        """Copy a SciPy matrix of any format to the device, as float32."""
        return jax.device_put(cls.end_to_end([matrix], matrix.shape))

    @classmethod
    def end_to_end(
        cls, blocks: Sequence[scipy.sparse.sparray], shape: tuple[int, int]
    ) -> "SparseMatrix":
        """Pad matrices to one shape, and join their arrays on the host.

        Once those arrays are split evenly over devices, ``shard_map`` sees one block on each.
        """
        rows = [_canonical(block) for block in blocks]
        most = max(block.nnz for block in rows)
        if most > _MOST_NON_ZEROS:
            raise ValueError(f"{most:,} non-zeros do not fit 32-bit indices.")
        room = _CHUNK * bucket(-(-most // _CHUNK))  # spare entries cost no time
        columns = [block.T.tocsr() for block in rows]
        return cls(_packed(rows, shape[0], room), _packed(columns, shape[1], room))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.by_row.starts) - 1, len(self.by_column.starts) - 1

    @property
    def T(self) -> "SparseMatrix":
        return SparseMatrix(self.by_column, self.by_row)

    def squared(self) -> "SparseMatrix":
        """The matrix of the squared entries, which shares its indices with this one."""
        parts = (self.by_row, self.by_column)
        return SparseMatrix(*(part._replace(values=jnp.square(part.values)) for part in parts))

    def squared_norm(self) -> Float[Array, ""]:
        """The sum of the squared entries."""
        return jnp.sum(jnp.square(self.by_row.values))

    def __matmul__(self, dense: Float[Array, "columns width"]) -> Float[Array, "rows width"]:
        if len(dense) != self.shape[1]:  # the kernels would read past its end
            raise TypeError(f"Cannot multiply shapes {self.shape} and {dense.shape}.")
        return _product(self, dense)


def _canonical(matrix: scipy.sparse.sparray) -> scipy.sparse.csr_array:
    rows = scipy.sparse.csr_array(matrix, dtype=np.float32)
    if not rows.has_canonical_format:
        rows = rows.copy()  # the caller's arrays may be shared
        rows.sum_duplicates()
    return rows


def _packed(blocks: Sequence[scipy.sparse.csr_array], height: int, room: int) -> _Rows:
    values, columns = (np.zeros((len(blocks), room), kind) for kind in (np.float32, np.int32))
    starts = np.empty((len(blocks), height + 1), np.int32)
    for index, block in enumerate(blocks):
        values[index, : block.nnz], columns[index, : block.nnz] = block.data, block.indices
        starts[index] = np.pad(block.indptr, (0, height - block.shape[0]), "edge")
    return _Rows(values.ravel(), columns.ravel(), starts.ravel())  # type: ignore[arg-type]


def _native(matrix: _Rows, dense: Array) -> Array:
    shape, width = (len(matrix.starts) - 1, len(dense)), dense.shape[1]
    rows = BCSR(matrix, shape=shape, indices_sorted=True, unique_indices=True)
    return (rows @ jnp.pad(dense, ((0, 0), (0, -width % LANES))))[:, :width]


def _in_chunks(matrix: _Rows, dense: Array) -> Array:
    """For GPUs and TPUs, where BCSR would hold a dense row for every non-zero at once."""
    values, columns, starts = matrix
    owners = jnp.cumsum(jnp.zeros_like(columns).at[starts[1:]].add(1, mode="drop"))

    def add(index: Array, total: Array) -> Array:
        value, column, owner = (a.reshape(-1, _CHUNK)[index] for a in (values, columns, owners))
        terms = value[:, None] * dense[column]
        return total.at[owner].add(terms, indices_are_sorted=True, mode="drop")

    zeros = jnp.zeros_like(dense, jnp.result_type(values, dense), (len(starts) - 1, dense.shape[1]))
    return jax.lax.fori_loop(0, -(-starts[-1] // _CHUNK), add, zeros)


@jax.custom_batching.custom_vmap
def _kernel(matrix: _Rows, dense: Array) -> Array:
    flat = dense.reshape(len(dense), -1)
    product = jax.lax.platform_dependent(matrix, flat, cpu=_native, default=_in_chunks)
    return product.reshape(-1, *dense.shape[1:])


@_kernel.def_vmap
def _side_by_side(_: int, batched: list, matrix: _Rows, dense: Array) -> tuple[Array, bool]:
    """Multiply a batch of operands as one wide operand."""
    if any(jax.tree.leaves(batched[0])):
        raise NotImplementedError("vmap over the dense operand, not over the sparse matrix.")
    return jnp.moveaxis(_kernel(matrix, jnp.moveaxis(dense, 0, 1)), 1, 0), True


@jax.custom_vjp
def _product(matrix: SparseMatrix, dense: Array) -> Array:
    return _kernel(matrix.by_row, dense)


def _forward(matrix: SparseMatrix, dense: Array) -> tuple[Array, SparseMatrix]:
    return _product(matrix, dense), matrix


def _backward(matrix: SparseMatrix, cotangent: Array) -> tuple[None, Array]:
    return None, _product(matrix.T, cotangent)


_product.defvjp(_forward, _backward)
