"""A linear model that learns the labels, so that they are a function of one text.

The graph and the mixture need the whole corpus. This needs no document but the one to be labelled.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import scipy.sparse
from jaxtyping import Array, Float

from topic_core.arrays.shapes import bucket, pad_rows, pad_to
from topic_core.arrays.sparse import LANES, SparseMatrix

_STEPS = 30
# Scales of the other parameters, beside a term's own weight. They even out the step sizes.
_SHARED_SCALE, _MEANING_SCALE, _BIAS_SCALE = 0.3, 1.0, 0.2
_DENSE_PENALTY = 0.2


class LinearModel(NamedTuple):
    """The logits are terms @ `weights` + vectors @ `meaning_weights` + `bias`.

    The last is that of being in scope.
    """

    weights: Float[np.ndarray, "term category+1"]
    meaning_weights: Float[np.ndarray, "meaning category+1"]
    bias: Float[np.ndarray, "category+1"]


def fit_linear_model(
    terms: scipy.sparse.csr_array,
    term_vectors: Float[np.ndarray, "term dim"],
    vectors: Float[np.ndarray, "document meaning"],
    labels: Float[np.ndarray, "document category"],
    in_scope: Float[np.ndarray, "document"],
    penalty: float,
) -> LinearModel:
    """Fit a softmax to `labels`, whose rows sum to the documents' weights, and a sigmoid.

    A term's weights are its own plus a linear map of its vector, so that rare terms learn from
    their neighbours. `vectors` may have no columns.
    """
    (documents, size), (rows, columns) = labels.shape, map(bucket, terms.shape)
    centre, classes = vectors.mean(0), size + -(size + 1) % LANES
    inputs = (
        pad_rows(term_vectors, columns),
        pad_rows(vectors - centre, rows),
        pad_to(labels, (rows, classes)),
        pad_rows(in_scope, rows),
        np.arange(rows) < documents,
    )
    matrix = SparseMatrix.end_to_end([terms], (rows, columns))
    fitted = fit_linear(matrix, *(array.astype(np.float32) for array in inputs), penalty)
    weights, meaning_weights, bias = (np.asarray(part)[..., [*range(size), -1]] for part in fitted)
    return LinearModel(weights[: terms.shape[1]], meaning_weights, bias - centre @ meaning_weights)


@jax.jit
def fit_linear(
    terms: SparseMatrix,
    term_vectors: Float[Array, "term dim"],
    vectors: Float[Array, "document meaning"],
    labels: Float[Array, "document category"],
    in_scope: Float[Array, "document"],
    real: Float[Array, "document"],
    penalty: float,
) -> tuple[Array, Array, Array]:
    """Return a `LinearModel`'s fields. Rows that are not `real` and empty columns are padding."""

    def linear_model(parameters: Any) -> tuple[Array, Array, Array]:
        per_term, shared, meaning, bias = parameters
        weights = per_term + _SHARED_SCALE * term_vectors @ shared
        return weights, _MEANING_SCALE * meaning, prior + _BIAS_SCALE * bias

    def loss(parameters: Any) -> Array:
        weights, meaning, bias = linear_model(parameters)
        logits = terms @ weights + vectors @ meaning + bias
        fit = -jnp.sum(labels * jax.nn.log_softmax(logits[:, :-1]))
        fit += jnp.sum(real * optax.sigmoid_binary_cross_entropy(logits[:, -1], in_scope))
        per_term, *dense = (jnp.sum(part**2) for part in parameters[:-1])
        return fit + penalty / 2 * (per_term + _DENSE_PENALTY * sum(dense))

    def step(_: Any, carry: Any) -> Any:
        parameters, state = carry
        updates, state = optimiser.update(jax.grad(loss)(parameters), state)
        return optax.apply_updates(parameters, updates), state

    prior = jnp.append(jnp.where(labels.any(0), jnp.log(labels.sum(0) + 1), -30), 0)
    heights = (*zip(term_vectors.shape), vectors.shape[1:], ())
    start = tuple(jnp.zeros((*rows, len(prior)), labels.dtype) for rows in heights)
    optimiser = optax.adam(optax.linear_schedule(1.0, 0.0, _STEPS), b1=0.7, b2=0.9)
    parameters, _ = jax.lax.fori_loop(0, _STEPS, step, (start, optimiser.init(start)))
    return linear_model(parameters)
