"""Fit the classifier's linear model."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float

from topic_core.sparse import SparseMatrix

_STEPS = 30


@jax.jit
def fit_linear(
    features: SparseMatrix,
    term_vectors: Float[Array, "vocab dim"],
    visible: Float[Array, "vocab"],
    labels: Float[Array, "passage category"],
    in_scope: Float[Array, "passage"],
    penalty: float,
) -> tuple[Float[Array, "vocab category+1"], Float[Array, "category+1"]]:
    """Return the weights and bias of a softmax for `labels` and a sigmoid for `in_scope`.

    A row of `labels` sums to that passage's weight. A term's weights are its own plus a linear map
    of its vector, so rare terms learn from their neighbours. Terms that are not `visible` get none.
    """

    def weights(parameters: Any) -> Array:
        own, shared, _ = parameters
        return visible[:, None] * (own + 0.3 * term_vectors @ shared)

    def bias(parameters: Any) -> Array:
        return prior + 0.2 * parameters[2]  # the factors even out the three parts' step sizes

    def loss(parameters: Any) -> Array:
        logits = features @ weights(parameters) + bias(parameters)
        fit = -jnp.sum(labels * jax.nn.log_softmax(logits[:, :-1]))
        fit += jnp.sum(optax.sigmoid_binary_cross_entropy(logits[:, -1], in_scope))
        return fit + penalty / 2 * (jnp.sum(parameters[0] ** 2) + 0.2 * jnp.sum(parameters[1] ** 2))

    def step(_: Any, carry: Any) -> Any:
        parameters, state = carry
        updates, state = optimiser.update(jax.grad(loss)(parameters), state)
        return optax.apply_updates(parameters, updates), state

    prior = jnp.append(jnp.log(labels.sum(0) + 1), 0)
    start = tuple(jnp.zeros((*rows, len(prior))) for rows in (*zip(term_vectors.shape), ()))
    optimiser = optax.adam(optax.linear_schedule(1.0, 0.0, _STEPS), b1=0.7, b2=0.9)
    parameters, _ = jax.lax.fori_loop(0, _STEPS, step, (start, optimiser.init(start)))
    return weights(parameters), bias(parameters)
