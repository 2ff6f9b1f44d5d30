"""Starting points for the solver."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from seanmf_jax.least_squares import TINY, gram
from seanmf_jax.solver import AxisName, Factors, Matrix

OVERSAMPLING = 16
POWER_ITERATIONS = 8


def nndsvd(matrix: Matrix, probe: Float[Array, "term width"], num_topics: int) -> Factors:
    """Keep the larger of the positive and negative parts of each leading singular pair of X.

    The pairs come from subspace iteration on `probe`, random directions of which there should be
    `OVERSAMPLING` more than topics. Topics beyond the probe's width start at zero.
    """
    return from_basis(matrix, sharpen(matrix, probe, POWER_ITERATIONS), num_topics)


def sharpen(
    matrix: Matrix, basis: Float[Array, "term width"], rounds: Array | int, axis_name: AxisName = ()
) -> Float[Array, "term width"]:
    """Take steps of subspace iteration towards X's leading left singular vectors."""

    def iterate(_: Array, now: Array) -> Array:
        return _orthonormal(jax.lax.psum(matrix @ (matrix.T @ now), axis_name))

    return jax.lax.fori_loop(0, rounds, iterate, basis)


def from_basis(
    matrix: Matrix, basis: Float[Array, "term width"], num_topics: int, axis_name: AxisName = ()
) -> Factors:
    """Finish `nndsvd`, given a basis that `sharpen` has brought near those vectors."""
    basis = _orthonormal(basis)
    within = jax.lax.psum(gram(matrix.T @ basis), axis_name)
    rotation = jnp.linalg.eigh(within)[1][:, ::-1][:, :num_topics]
    left = basis @ jnp.pad(rotation, ((0, 0), (0, num_topics - rotation.shape[1])))
    right = matrix.T @ left

    def size(sign: int) -> Array:
        terms, columns = (jnp.sum(jnp.maximum(sign * side, 0) ** 2, 0) for side in (left, right))
        return terms * jax.lax.psum(columns, axis_name)

    sign = jnp.where(size(1) >= size(-1), 1, -1)
    return Factors(jnp.maximum(sign * left, 0), jnp.maximum(sign * right, 0))


def from_terms(
    matrix: Matrix, terms: Float[Array, "term topic"], axis_name: AxisName = ()
) -> Factors:
    """Start from a given W, with V at the multiple of X'W that fits X best."""
    terms = terms * jax.lax.rsqrt(jnp.maximum(jnp.sum(terms**2, axis=0), TINY))
    columns = matrix.T @ terms
    quadratic = jax.lax.psum(gram(columns), axis_name)
    scale = jnp.trace(quadratic) / jnp.maximum(jnp.sum(quadratic * gram(terms)), TINY)
    return Factors(terms, scale * columns)


def random_start(matrix: Matrix, key: PRNGKeyArray, num_topics: int) -> Factors:
    """Start from a uniformly random W."""
    return from_terms(matrix, jax.random.uniform(key, (matrix.shape[0], num_topics)))


def _orthonormal(basis: Float[Array, "term width"]) -> Float[Array, "term width"]:
    """Whiten the columns; roughly, if they are near dependent, and exactly on a second pass.

    LAPACK's QR would do, but its threads fight XLA's: on busy cores it took 30 times as long.
    """
    values, vectors = jnp.linalg.eigh(gram(basis))
    whiten = vectors * jax.lax.rsqrt(jnp.maximum(values, 1e-7 * values[-1] + TINY))
    return jnp.matmul(basis, whiten, precision="highest")
