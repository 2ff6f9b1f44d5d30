"""The product of a sparse matrix with a dense one, fast under ``jit``, ``vmap`` and ``grad``.

XLA has a native CPU kernel for ``BCSR @ dense`` and for nothing else: a transpose, a batch axis
or a backward pass falls back to gathers and scatters, several times slower. So the transpose is
stored too, and every case is turned into that one product.
"""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse
from jax.experimental.sparse import BCSR
from jaxtyping import Array, Float

# The CPU kernel is 2 to 5 times faster when each dense row fills whole vector registers.
LANES = 8


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class SparseMatrix:
    """A constant sparse matrix X, for ``X @ dense`` and ``X.T @ dense``.

    Gradients and batch axes belong to the dense operand; X itself is data.
    """

    by_row: BCSR
    by_column: BCSR

    @classmethod
    def from_scipy(cls, matrix: scipy.sparse.sparray | scipy.sparse.spmatrix) -> "SparseMatrix":
        """Copy a SciPy matrix of any format to the device, as float32."""
        rows = scipy.sparse.csr_array(matrix, dtype=np.float32)
        if not rows.has_canonical_format:
            rows = rows.copy()  # the caller's arrays may be shared
            rows.sum_duplicates()
        if rows.nnz > 2**31 - 2**28:
            raise ValueError(f"{rows.nnz:,} non-zeros do not fit 32-bit indices.")
        return cls(_to_bcsr(rows), _to_bcsr(rows.T.tocsr()))

    @property
    def shape(self) -> tuple[int, int]:
        return self.by_row.shape[0], self.by_row.shape[1]

    @property
    def T(self) -> "SparseMatrix":
        return SparseMatrix(self.by_column, self.by_row)

    def squared_norm(self) -> Float[Array, ""]:
        """The sum of the squared entries."""
        return jnp.sum(jnp.square(self.by_row.data))

    def __matmul__(self, dense: Float[Array, "columns width"]) -> Float[Array, "rows width"]:
        return _product(self, dense)


def on_device(matrix: scipy.sparse.sparray | np.ndarray) -> SparseMatrix | Array:
    """Copy a matrix to the device, sparse or dense as it is."""
    if isinstance(matrix, np.ndarray):
        return jax.device_put(matrix)
    return SparseMatrix.from_scipy(matrix)


def _to_bcsr(matrix: scipy.sparse.csr_array) -> BCSR:
    # Up to an eighth more entries, unused, let matrices of similar size share a compiled program.
    spare = (0, -matrix.nnz % 2 ** max(int(matrix.nnz).bit_length() - 4, 6))
    values, indices = np.pad(matrix.data, spare), np.pad(np.int32(matrix.indices), spare)
    # device_put, because jnp.asarray compiles a copy for every new shape.
    parts = jax.device_put((values, indices, np.int32(matrix.indptr)))
    return BCSR(parts, shape=matrix.shape, indices_sorted=True, unique_indices=True)


@jax.custom_batching.custom_vmap
def _kernel(matrix: BCSR, dense: Array) -> Array:
    if dense.ndim != 2:
        return matrix @ dense
    width = dense.shape[1]
    return (matrix @ jnp.pad(dense, ((0, 0), (0, -width % LANES))))[:, :width]


@_kernel.def_vmap
def _side_by_side(size: int, batched: list, matrix: BCSR, dense: Array) -> tuple[Array, bool]:
    """Multiply a batch of operands as one wide operand."""
    if any(jax.tree.leaves(batched[0])):
        raise NotImplementedError("vmap over the dense operand, not over the sparse matrix.")
    wide = jnp.moveaxis(dense, 0, 1).reshape(matrix.shape[1], -1)
    product = _kernel(matrix, wide).reshape(matrix.shape[0], size, *dense.shape[2:])
    return jnp.moveaxis(product, 1, 0), True


@jax.custom_vjp
def _product(matrix: SparseMatrix, dense: Array) -> Array:
    return _kernel(matrix.by_row, dense)


def _forward(matrix: SparseMatrix, dense: Array) -> tuple[Array, SparseMatrix]:
    return _product(matrix, dense), matrix


def _backward(matrix: SparseMatrix, cotangent: Array) -> tuple[None, Array]:
    return None, _product(matrix.T, cotangent)


_product.defvjp(_forward, _backward)
