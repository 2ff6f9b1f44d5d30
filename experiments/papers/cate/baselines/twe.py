"""Topical Word Embeddings (Liu et al., 2015), in the form TWE-1.

LDA gives each token a topic. A topic is then a pseudo-word of skip-gram that predicts its tokens'
neighbours, while the words' vectors stay fixed. So the loss needs only counts of those neighbours.
"""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float

from experiments.papers.cate.baselines.descent import minimise

_STEPS = 200


def loss(
    topic_vectors: Float[Array, "topic dim"],
    context_vectors: Float[Array, "vocab dim"],
    neighbours: Float[Array, "vocab topic"],
    noise: Float[Array, "vocab"],
) -> Float[Array, ""]:
    """Skip-gram's expected loss for a pair, summed over the topics. `noise` sums to k."""
    logits = context_vectors @ topic_vectors.T
    shares = neighbours / jnp.maximum(neighbours.sum(0), 1e-12)
    return jnp.sum(shares * jax.nn.softplus(-logits) + noise[:, None] * jax.nn.softplus(logits))


def topical_vectors(
    word_vectors: Float[np.ndarray, "vocab dim"],
    context_vectors: Float[np.ndarray, "vocab dim"],
    uses: Float[np.ndarray, "vocab topic"],
    neighbours: Float[np.ndarray, "vocab topic"],
    negatives: int,
) -> Float[np.ndarray, "vocab double_dim"]:
    """Return Σ_z p(z | w) (w ⊕ z): each word's vector, joined to the mean of its topics'."""
    counts = uses.sum(1)
    noise = negatives * counts**0.75 / np.sum(counts**0.75)
    start = (uses / np.maximum(uses.sum(0), 1)).T @ word_vectors
    whole = (context_vectors[None], neighbours[None], noise[None])
    optimiser = optax.adam(optax.linear_schedule(0.03, 0, _STEPS))
    topic_vectors = minimise(lambda z, batch, _: loss(z, *batch), start, whole, optimiser, _STEPS)
    return np.hstack([word_vectors, uses / np.maximum(counts, 1)[:, None] @ topic_vectors])
