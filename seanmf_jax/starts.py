"""Starting points for the solver."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from seanmf_jax.least_squares import TINY, gram
from seanmf_jax.solver import Factors, Matrix

OVERSAMPLING = 16
_POWER_ITERATIONS = 8


def nndsvd(matrix: Matrix, probe: Float[Array, "term width"], num_topics: int) -> Factors:
    """Keep the larger of the positive and negative parts of each leading singular pair of X.

    The pairs come from subspace iteration on `probe`, random directions of which there should be
    `OVERSAMPLING` more than topics. Topics beyond the probe's width start at zero.
    """

    def iterate(_: Array, basis: Array) -> Array:
        return _orthonormal(matrix @ (matrix.T @ basis))

    basis = _orthonormal(jax.lax.fori_loop(0, _POWER_ITERATIONS, iterate, probe))
    rotation = jnp.linalg.eigh(gram(matrix.T @ basis))[1][:, ::-1][:, :num_topics]
    left = basis @ jnp.pad(rotation, ((0, 0), (0, num_topics - rotation.shape[1])))
    right = matrix.T @ left

    def size(sign: int) -> Array:
        return jnp.sum(jnp.maximum(sign * left, 0) ** 2, 0) * jnp.sum(
            jnp.maximum(sign * right, 0) ** 2, 0
        )

    sign = jnp.where(size(1) >= size(-1), 1.0, -1.0)
    return Factors(jnp.maximum(sign * left, 0), jnp.maximum(sign * right, 0))


def from_terms(matrix: Matrix, terms: Float[Array, "term topic"]) -> Factors:
    """Start from a given W, with V at the multiple of X'W that fits X best."""
    terms = terms * jax.lax.rsqrt(jnp.maximum(jnp.sum(terms**2, axis=0), TINY))
    columns = matrix.T @ terms
    quadratic = gram(columns)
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
    return basis @ (vectors * jax.lax.rsqrt(jnp.maximum(values, 1e-7 * values[-1] + TINY)))
