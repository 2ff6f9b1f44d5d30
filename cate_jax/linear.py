"""Fit the classifier's linear model."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
import scipy.sparse
from jaxtyping import Array, Bool, Float

from topic_core.shapes import bucket, pad_rows
from topic_core.sparse import LANES, SparseMatrix

_STEPS = 30


def linear_fitter(
    features: scipy.sparse.csr_array,
    term_vectors: Float[np.ndarray, "vocab dim"],
    usable: Bool[np.ndarray, "vocab"],
) -> Callable[..., tuple[np.ndarray, np.ndarray]]:
    """Put the `usable` terms on the device, in padded shapes, and return `fit_linear` for them."""
    matrix = features[:, usable]
    matrix.sum_duplicates()  # in place, which spares a copy
    real = np.ones(matrix.shape[0], bool)
    matrix.resize(*map(bucket, matrix.shape))
    rows, columns = matrix.shape
    fixed = SparseMatrix.from_scipy(matrix), pad_rows(term_vectors[usable], columns)

    def fit(
        visible: np.ndarray, labels: np.ndarray, in_scope: np.ndarray, penalty: float
    ) -> tuple[np.ndarray, np.ndarray]:
        size = labels.shape[1]
        labels = np.pad(labels + 1e-12, ((0, rows - len(real)), (0, -(size + 1) % LANES)))
        padded = (pad_rows(visible[usable], columns), labels, pad_rows(in_scope, rows))
        inputs = (array.astype(np.float32) for array in padded)
        found, bias = jax.device_get(fit_linear(*fixed, *inputs, pad_rows(real, rows), penalty))
        outputs, weights = [*range(size), -1], np.zeros((len(usable), size + 1), np.float32)
        weights[usable] = found[: usable.sum(), outputs]
        return weights, bias[outputs]

    return fit


@jax.jit
def fit_linear(
    features: SparseMatrix,
    term_vectors: Float[Array, "vocab dim"],
    visible: Float[Array, "vocab"],
    labels: Float[Array, "passage category"],
    in_scope: Float[Array, "passage"],
    real: Bool[Array, "passage"],
    penalty: float,
) -> tuple[Float[Array, "vocab category+1"], Float[Array, "category+1"]]:
    """Return the weights and bias of a softmax for `labels` and a sigmoid for `in_scope`.

    A row of `labels` sums to that passage's weight. A term's weights are its own plus a linear map
    of its vector, so rare terms learn from their neighbours. Terms that are not `visible` get none.
    Passages that are not `real`, and categories that no passage has, are padding.
    """

    def weights(parameters: Any) -> Array:
        own, shared, _ = parameters
        return visible[:, None] * (own + 0.3 * term_vectors @ shared)

    def bias(parameters: Any) -> Array:
        return prior + 0.2 * parameters[2]  # the factors even out the three parts' step sizes

    def loss(parameters: Any) -> Array:
        logits = features @ weights(parameters) + bias(parameters)
        fit = -jnp.sum(labels * jax.nn.log_softmax(logits[:, :-1]))
        fit += jnp.sum(real * optax.sigmoid_binary_cross_entropy(logits[:, -1], in_scope))
        return fit + penalty / 2 * (jnp.sum(parameters[0] ** 2) + 0.2 * jnp.sum(parameters[1] ** 2))

    def step(_: Any, carry: Any) -> Any:
        parameters, state = carry
        updates, state = optimiser.update(jax.grad(loss)(parameters), state)
        return optax.apply_updates(parameters, updates), state

    prior = jnp.append(jnp.where(labels.any(0), jnp.log(labels.sum(0) + 1), -30), 0)
    start = tuple(jnp.zeros((*rows, len(prior))) for rows in (*zip(term_vectors.shape), ()))
    optimiser = optax.adam(optax.linear_schedule(1.0, 0.0, _STEPS), b1=0.7, b2=0.9)
    parameters, _ = jax.lax.fori_loop(0, _STEPS, step, (start, optimiser.init(start)))
    return weights(parameters), bias(parameters)
