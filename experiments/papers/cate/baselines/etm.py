"""Labeled ETM (Dieng et al., 2020): topics as vectors among fixed skip-gram vectors.

The encoder reads a document's mean word vector in place of its bag of words. That is the bag
through a fixed first layer, and spares a product with the whole vocabulary in each step.
"""

from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import scipy.sparse
from jaxtyping import Array, Float, Int

from experiments.papers.cate.baselines.descent import minimise
from experiments.papers.cate.baselines.text import Text

STEPS = 1500
_BATCH_DOCUMENTS = 256
_HIDDEN = 200


class Batch(NamedTuple):
    """Bags of words as entries, padded with counts of 0."""

    means: Float[Array, "document dim"]
    documents: Int[Array, "entry"]
    terms: Int[Array, "entry"]
    counts: Float[Array, "entry"]


class Model(nn.Module):
    topics: int

    @nn.compact
    def __call__(self, means: Array, word_vectors: Array) -> tuple[Array, Array, Array]:
        """Return the mean and log variance of each document's logits, and p(term | topic)."""
        hidden = nn.relu(nn.Dense(_HIDDEN)(nn.relu(nn.Dense(_HIDDEN)(means))))
        terms = nn.softmax(nn.Dense(self.topics, use_bias=False)(word_vectors), axis=0)
        return nn.Dense(self.topics)(hidden), nn.Dense(self.topics)(hidden), terms


def loss(
    centre: Float[Array, "document topic"],
    log_variance: Float[Array, "document topic"],
    terms: Float[Array, "vocab topic"],
    batch: Batch,
    noise: Float[Array, "document topic"],
) -> Float[Array, ""]:
    """The negative evidence lower bound of a document, from one standard normal `noise`."""
    shares = nn.softmax(centre + jnp.exp(log_variance / 2) * noise)
    likelihood = jnp.sum(shares[batch.documents] * terms[batch.terms], axis=1)
    divergence = jnp.sum(jnp.exp(log_variance) + centre**2 - 1 - log_variance) / 2
    return (divergence - batch.counts @ jnp.log(likelihood + 1e-12)) / len(centre)


def etm_uses(
    text: Text, word_vectors: Float[np.ndarray, "vocab dim"], topics: int, seed: int
) -> Float[np.ndarray, "vocab topic"]:
    """Return how often each topic is expected to use each term."""
    known = np.flatnonzero(text.counts)
    vectors = word_vectors[known]
    batches = _batches(
        text.content.without_empty().document_term()[:, known], vectors, np.random.default_rng(seed)
    )
    model, key = Model(topics), jax.random.key(seed, impl="unsafe_rbg")

    def sampled_loss(parameters: Any, batch: Batch, step: Array) -> Array:
        outputs: Any = model.apply(parameters, batch.means, vectors)
        noise = jax.random.normal(jax.random.fold_in(key, step), outputs[0].shape)
        return loss(outputs[0], outputs[1], outputs[2], batch, noise)

    start = jax.jit(model.init)(key, batches.means[0], vectors)
    optimiser = optax.chain(optax.clip_by_global_norm(100), optax.adam(0.01))
    learned = minimise(sampled_loss, start, batches, optimiser, STEPS)
    outputs: Any = model.apply(learned, np.concatenate(batches.means), vectors)
    joint = np.asarray(outputs[2] * nn.softmax(outputs[0]).mean(0))
    uses = np.zeros((len(text.terms), topics), np.float32)
    uses[known] = joint * len(text.content.tokens)
    return uses


def _batches(
    bags: scipy.sparse.csr_array, vectors: np.ndarray, random: np.random.Generator
) -> Batch:
    means = bags @ vectors / bags.sum(1)[:, None]
    means = (means - means.mean(0)) / np.maximum(means.std(0), 1e-6) / np.sqrt(means.shape[1])
    size = min(_BATCH_DOCUMENTS, len(means))
    order = np.resize(random.permutation(len(means)), (-(-len(means) // size), size))
    parts = [bags[rows].tocoo() for rows in order]
    longest = max(part.nnz for part in parts)
    entries = (
        np.stack([np.pad(getattr(part, name), (0, longest - part.nnz)) for part in parts])
        for name in ("row", "col", "data")
    )
    return Batch(*jax.device_put((means[order].astype(np.float32), *entries)))
