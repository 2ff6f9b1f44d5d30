import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
from sklearn.decomposition import non_negative_factorization

from seanmf_jax import Config, least_squares, solver, starts
from seanmf_jax.factorisation import restarts
from seanmf_jax.factorisation.sharding import Layout
from topic_core.arrays.devices import device_mesh
from topic_core.arrays.sparse import SparseMatrix
from topic_core.monitor import Monitor

solve = jax.jit(solver.solve)


def with_columns(matrix, num_topics, config, start=None):
    layout = Layout.of(matrix.shape, isinstance(matrix, np.ndarray), num_topics, device_mesh(1))
    found, columns = restarts.factorise(
        matrix, num_topics, config, layout, np.array, Monitor(), start=start
    )
    assert not columns[matrix.shape[1] :].any()
    return found, columns[: matrix.shape[1]]


def factors_of(*arguments, **keywords):
    return with_columns(*arguments, **keywords)[0]


def noisy_low_rank(seed):
    rng = np.random.default_rng(seed)
    left, right = (rng.random((n, 4)) * (rng.random((n, 4)) < 0.35) for n in (30, 50))
    return np.float32(left @ right.T + rng.random((30, 50)) * (rng.random((30, 50)) < 0.05))


def sparse(dense):
    return SparseMatrix.from_scipy(scipy.sparse.csr_array(dense))


def random_factors(seed):
    rng = np.random.default_rng(seed)
    return solver.Factors(rng.random((30, 4), np.float32), rng.random((50, 4), np.float32))


def slow_loss(factors, dense, sparsity=0.0):
    terms, columns = factors
    penalty = jnp.sum(terms.sum(0) * jnp.linalg.norm(columns, axis=0))
    return jnp.sum((dense - terms @ columns.T) ** 2) / 2 + sparsity * penalty


def test_loss_and_gradient_match_the_dense_formula():
    dense, factors = noisy_low_rank(0), random_factors(0)
    fast = jax.jit(jax.value_and_grad(solver.loss, 1))(solver.Problem(sparse(dense), 0.3), factors)
    slow = jax.jit(jax.value_and_grad(slow_loss))(factors, dense, 0.3)
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-4), fast, slow)


@pytest.mark.parametrize("sparsity", [None, 0.05])
@pytest.mark.parametrize("seed", range(3))
def test_solver_ends_at_a_stationary_point(seed, sparsity):
    dense = noisy_low_rank(seed)
    state = solve(solver.Problem(dense, sparsity), solver.init(random_factors(seed), 500), 1e-7)
    terms, columns = jax.device_get(state.factors)
    lengths = np.linalg.norm(terms, axis=0)
    factors = terms / lengths, columns * lengths
    gradients = jax.jit(jax.grad(slow_loss))(factors, dense, sparsity or 0.0)
    for factor, gradient in zip(factors, jax.device_get(gradients), strict=True):
        assert factor.min() >= 0
        assert np.abs(np.minimum(factor, gradient)).max() < 0.005


def test_loss_is_as_low_as_coordinate_descent_reaches():
    dense = noisy_low_rank(1)
    found, our_columns = with_columns(scipy.sparse.csr_array(dense), 4, Config())
    terms, columns, _ = non_negative_factorization(dense, n_components=4, init="nndsvd")
    ours = np.sum((dense - found.term_factor @ our_columns.T) ** 2) / 2
    assert found.converged
    assert found.losses[-1] == pytest.approx(ours, rel=1e-3)
    assert ours <= 1.002 * np.sum((dense - terms @ columns) ** 2) / 2


def test_a_short_run_reports_that_it_has_not_converged():
    found = factors_of(noisy_low_rank(1), 4, Config(max_iterations=2))
    assert not found.converged
    assert len(found.losses) == 2


def test_vmap_over_starts_matches_one_at_a_time():
    problem, keys = solver.Problem(sparse(noisy_low_rank(0))), jax.random.split(jax.random.key(0))

    def run(key):
        state = solver.init(starts.random_start(problem.matrix, key, 4))
        return solver.solve(problem, state, until=5).factors.terms

    together, alone = jax.jit(jax.vmap(run))(keys), jax.jit(run)
    np.testing.assert_allclose(together, [alone(key) for key in keys], atol=1e-3)


def test_restarts_keep_the_lowest_loss():
    dense = np.float32(np.random.default_rng(0).random((30, 50)) < 0.1)
    configs = [Config(start="random", restarts=n, max_iterations=5) for n in (1, 8)]
    one, many = (factors_of(dense, 6, config) for config in configs)
    assert many.losses[-1] < 0.999 * one.losses[-1]


def test_nndsvd_matches_an_exact_svd():
    dense = noisy_low_rank(2)
    probe = np.random.default_rng(0).standard_normal((30, 20), np.float32)
    terms, columns = jax.jit(starts.nndsvd, static_argnums=2)(sparse(dense), probe, 4)
    left, values, right = np.linalg.svd(dense)
    for k in range(4):
        parts = [np.outer(*(np.maximum(s * v, 0) for v in (left[:, k], right[k]))) for s in (1, -1)]
        expected = values[k] * max(parts, key=np.linalg.norm)
        np.testing.assert_allclose(np.outer(terms[:, k], columns[:, k]), expected, atol=2e-3)


def test_sparsity_zeroes_more_of_w():
    plain, penalised = (factors_of(noisy_low_rank(1), 4, Config(sparsity=s)) for s in (0, 0.2))
    assert np.count_nonzero(penalised.term_factor) < 0.8 * np.count_nonzero(plain.term_factor)


def test_empty_and_repeated_topics_are_replaced():
    start = random_factors(0).terms
    start[:, 1], start[:, 3] = start[:, 0], 0
    found = factors_of(noisy_low_rank(1), 4, Config(), start=start)
    np.testing.assert_allclose(np.linalg.norm(found.term_factor, axis=0), 1, rtol=1e-4)
    assert np.triu(found.term_factor.T @ found.term_factor, 1).max() < 0.7


def test_a_matrix_with_too_little_in_it_is_refused():
    dense = np.zeros((30, 50), np.float32)
    dense[:15, :20] = dense[15:, 20:] = 1
    with pytest.raises(restarts.TooManyTopicsError, match="distinct topics, not 4"):
        factors_of(dense, 4, Config())


@pytest.mark.parametrize("rows", [5, 70_001])  # the second is solved in blocks
def test_least_squares_matches_scipy(rows):
    rng = np.random.default_rng(0)
    terms, documents = rng.random((12, 3)) ** 3, rng.random((rows, 12)) ** 4
    found = np.asarray(least_squares.nonnegative_least_squares(documents @ terms, terms.T @ terms))
    for row in (0, 1, rows // 2, -2, -1):
        expected = scipy.optimize.nnls(terms, documents[row])[0]
        np.testing.assert_allclose(found[row], expected, atol=1e-4)


@pytest.mark.parametrize("sparse", [False, True])
def test_alpha_and_sparsity_can_be_swept_by_vmap(sparse):
    parts = np.random.default_rng(0).random((12, 30), np.float32) ** 4

    def solved(matrix, sparsity):
        problem = solver.Problem(matrix, sparsity)
        start = solver.init(starts.random_start(matrix, jax.random.key(0), 3), 5)
        return solver.loss(problem, solver.solve(problem, start, 0.0).factors)

    matrix = (
        SparseMatrix.from_scipy(scipy.sparse.csr_array(parts)) if sparse else jax.numpy.array(parts)
    )
    alphas, penalties = np.array([[0.1, 2.0], [0.0, 0.05]], np.float32)
    swept = jax.vmap(lambda alpha, penalty: solved(solver.with_alpha(matrix, 18, alpha), penalty))
    stacked = (np.hstack([parts[:, :18], alpha**0.5 * parts[:, 18:]]) for alpha in alphas)
    expected = list(map(solved, map(jax.numpy.array, stacked), penalties))
    np.testing.assert_allclose(swept(alphas, penalties), expected, rtol=1e-4)
