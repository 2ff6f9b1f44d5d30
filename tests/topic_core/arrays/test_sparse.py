import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.sparse

from topic_core.arrays import sparse
from topic_core.arrays.sparse import SparseMatrix


@pytest.fixture(scope="module")
def dense():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(9, 7)) * (rng.random((9, 7)) < 0.4)
    values[3], values[:, 5] = 0, 0
    return values.astype(np.float32)


@pytest.fixture(scope="module")
def matrix(dense):
    return SparseMatrix.from_scipy(scipy.sparse.coo_array(dense))


def operand(*shape):
    return np.random.default_rng(1).normal(size=shape).astype(np.float32)


def test_products_match_dense(matrix, dense):
    assert matrix.shape == (9, 7)
    np.testing.assert_allclose(matrix @ operand(7, 3), dense @ operand(7, 3), atol=1e-5)
    np.testing.assert_allclose(matrix.T @ operand(9), dense.T @ operand(9), atol=1e-5)
    np.testing.assert_allclose(matrix.squared_norm(), (dense**2).sum(), rtol=1e-5)


def batched_gradients(matrix, operands):
    return jax.vmap(jax.grad(lambda right: jnp.sum(jnp.sin(matrix @ right))))(operands)


def test_batched_gradients_match_dense(matrix, dense):
    operands = operand(4, 7, 3)
    np.testing.assert_allclose(
        jax.jit(batched_gradients)(matrix, operands),
        batched_gradients(jnp.asarray(dense), operands),
        atol=1e-5,
    )


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="the kernel is the CPU's")
def test_batched_gradients_keep_the_native_kernel(matrix):
    program = jax.jit(batched_gradients).lower(matrix, operand(4, 7, 3)).as_text()
    assert "csr_sparse_dense" in program
    assert "scatter" not in program


def test_repeated_entries_are_summed_and_the_input_is_left_alone():
    repeated = scipy.sparse.csr_array((np.float32([1, 2]), [1, 1], [0, 2]), shape=(1, 2))
    assert SparseMatrix.from_scipy(repeated).squared_norm() == 9
    assert repeated.data.tolist() == [1, 2]


@pytest.mark.parametrize("density", [0, 0.01, 0.9])  # the last fills several chunks
def test_the_product_for_gpus_and_tpus_matches_scipy(density):
    matrix = scipy.sparse.random_array((700, 500), density=density, dtype=np.float32).tocsr()
    matrix = scipy.sparse.diags_array(np.float32(np.arange(700) % 3)) @ matrix  # empty rows
    found = jax.jit(sparse._in_chunks)(SparseMatrix.from_scipy(matrix).by_row, operand(500, 3))
    np.testing.assert_allclose(found, matrix @ operand(500, 3), atol=1e-3)


def test_that_product_holds_no_dense_row_for_each_non_zero():
    entries = [jax.ShapeDtypeStruct((2**24,), kind) for kind in (np.float32, np.int32)]
    rows = sparse._Rows(*entries, jax.ShapeDtypeStruct((1001,), np.int32))
    program = jax.jit(sparse._in_chunks).lower(rows, operand(1000, 104)).compile()
    assert program.memory_analysis().temp_size_in_bytes < 2**24 * 104 * 4 / 10


def test_a_wrong_shape_is_refused(matrix):
    with pytest.raises(TypeError, match="Cannot multiply"):
        matrix @ operand(6, 2)
