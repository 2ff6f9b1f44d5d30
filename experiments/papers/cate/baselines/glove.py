"""GloVe (Pennington et al., 2014)."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int

from cate_jax import Config
from experiments.papers.cate.baselines.descent import minimise
from experiments.papers.cate.baselines.text import Text

FULL_WEIGHT_COUNT = 10  # x_max of the authors' script for a small corpus
_BATCH_PAIRS = 2**15
_LEAST_BATCHES = 32


class Parameters(NamedTuple):
    words: Float[Array, "vocab dim"]
    contexts: Float[Array, "vocab dim"]
    word_biases: Float[Array, "vocab"]
    context_biases: Float[Array, "vocab"]


def loss(
    parameters: Parameters,
    rows: Int[Array, "pair"],
    columns: Int[Array, "pair"],
    counts: Float[Array, "pair"],
) -> Float[Array, ""]:
    """Σ min(1, x / x_max)^¾ (w·c + b + b' - log x)²."""
    fitted = jnp.sum(parameters.words[rows] * parameters.contexts[columns], axis=1)
    fitted += parameters.word_biases[rows] + parameters.context_biases[columns]
    weights = jnp.minimum(counts / FULL_WEIGHT_COUNT, 1) ** 0.75
    return jnp.sum(weights * (fitted - jnp.log(counts)) ** 2)


def glove_vectors(text: Text, config: Config, epochs: int) -> Float[np.ndarray, "vocab dim"]:
    """Return the sum of each term's two vectors. A neighbour at distance d counts 1 / d."""
    size, random = len(text.terms), np.random.default_rng(config.seed)
    pairs = text.contexts(text.content.tokens, size, 1 / np.arange(1, config.window + 1)).tocoo()
    count = max(-(-pairs.nnz // _BATCH_PAIRS), _LEAST_BATCHES)
    order = np.resize(random.permutation(pairs.nnz), (count, -(-pairs.nnz // count)))
    tables = random.uniform(-0.5, 0.5, (2, size, config.dimension)) / config.dimension
    learned = minimise(
        lambda parameters, batch, _: loss(parameters, *batch),
        Parameters(*jnp.asarray(tables), *jnp.zeros((2, size))),
        (pairs.row[order], pairs.col[order], pairs.data[order]),
        optax.adagrad(0.1),
        epochs * count,
    )
    return (learned.words + learned.contexts) * (text.counts > 0)[:, None]
