import jax
import numpy as np
import optax
import pytest

from cate_jax import sphere_sgd


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


@pytest.mark.parametrize("adaptive", [False, True])
def test_steps_match_the_formula(adaptive):
    random = np.random.default_rng(0)
    expected = unit(random.normal(size=(5, 4)))
    tables = {"rows": expected.astype(np.float32)}
    optimiser = sphere_sgd(0.3, adaptive)
    state, history = optimiser.init(tables), np.full((5, 1), 1e-2)
    for gradient in random.normal(size=(4, 5, 4)).astype(np.float32):
        updates, state = optimiser.update({"rows": gradient}, state, tables)
        tables = optax.apply_updates(tables, updates)
        tangent = gradient - (gradient * expected).sum(1, keepdims=True) * expected
        history += (tangent**2).sum(1, keepdims=True)
        expected = unit(expected - 0.3 * tangent / (np.sqrt(history) if adaptive else 1))
    np.testing.assert_allclose(tables["rows"], expected, atol=1e-5)


def test_chained_and_scheduled_it_finds_the_top_eigenvector():
    matrix = np.diag([1.0, 3.0, 2.0])
    optimiser = optax.chain(optax.clip(1.0), sphere_sgd(optax.linear_schedule(0.3, 0.05, 60)))

    def step(carry, _):
        rows, state = carry
        gradient = jax.grad(lambda x: -(x @ matrix * x).sum())(rows)
        updates, state = optimiser.update(gradient / 6, state, rows)
        return (optax.apply_updates(rows, updates), state), None

    start = unit(np.ones((1, 3), np.float32))
    (rows, _), _ = jax.lax.scan(step, (start, optimiser.init(start)), length=400)
    np.testing.assert_allclose(rows, [[0, 1, 0]], atol=1e-2)


def test_gradients_that_are_almost_radial_keep_rows_on_the_sphere():
    random, optimiser = np.random.default_rng(0), sphere_sgd(2.0, adaptive=True)
    rows = unit(random.normal(size=(500, 2))).astype(np.float32)
    state, update = optimiser.init(rows), jax.jit(optimiser.update)
    for _ in range(50):
        gradient = 100 * rows + 0.1 * random.normal(size=rows.shape).astype(np.float32)
        updates, state = update(gradient, state, rows)
        rows = np.asarray(rows + updates)
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1, atol=0.1)
