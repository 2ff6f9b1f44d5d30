"""The CatE loss: Eq. 2 of the paper, made of Eq. 6, 7 and 8 with negative sampling.

Text comes in blocks, so that one matrix product scores all the pairs in a block. A group of blocks
shares its negative samples, which are weighted to count as k for each pair.
"""

import functools
import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from cate_jax.config import Config


class Parameters(NamedTuple):
    """Unit vectors u, v, d and c, and the logarithm of each word's specificity κ."""

    word_vectors: Float[Array, "vocab dim"]
    context_vectors: Float[Array, "vocab dim"]
    document_vectors: Float[Array, "document dim"]
    category_vectors: Float[Array, "category dim"]
    log_specificity: Float[Array, "vocab"]


class Batch(NamedTuple):
    """Blocks of running text in groups. A word or slot of -1 is padding."""

    words: Int[Array, "group block position"]
    slots: Int[Array, "group block position"]  # each word's document, as an index into `documents`
    documents: Int[Array, "group slot"]  # its words' documents, then random negatives
    negative_words: Int[Array, "group negative"]


class Rows(NamedTuple):
    """The vectors that a batch reads, shaped like its ids."""

    words: Float[Array, "group block position dim"]  # κ_w u_w
    contexts: Float[Array, "group block position dim"]
    documents: Float[Array, "group slot dim"]
    negative_words: Float[Array, "group negative dim"]


def gather_rows(parameters: Parameters, batch: Batch) -> Rows:
    take = functools.partial(jnp.take, axis=0, mode="clip")
    specificity = jnp.exp(take(parameters.log_specificity, batch.words))
    return Rows(
        words=specificity[..., None] * take(parameters.word_vectors, batch.words),
        contexts=take(parameters.context_vectors, batch.words),
        documents=take(parameters.document_vectors, batch.documents),
        negative_words=take(parameters.context_vectors, batch.negative_words),
    )


@jax.custom_jvp
def _softplus(x: Array) -> Array:
    return jax.nn.softplus(x)


# One sigmoid, where the derivative of `jax.nn.softplus` takes three transcendental functions.
_softplus.defjvps(lambda tangent, _, x: tangent * (0.5 + 0.5 * jnp.tanh(0.5 * x)))


def _scores(
    words: Float[Array, "*batch word dim"], others: Float[Array, "*batch other dim"], config: Config
) -> Float[Array, "*batch word other"]:
    """Return the logits κ_w u_w·x - b.

    Sampling k negatives shifts the best logits by -log k, so `offset_logits` sets b = log k. With
    the paper's b = 0, κ has to grow to produce that shift.
    """
    offset = math.log(config.negatives) if config.offset_logits else 0.0
    wide = words.dtype
    if config.precision == "bfloat16":
        words, others = words.astype(jnp.bfloat16), others.astype(jnp.bfloat16)
    return jnp.einsum("...id,...jd->...ij", words, others, preferred_element_type=wide) - offset


def topic_loss(
    term_vectors: Float[Array, "category term dim"],
    category_vectors: Float[Array, "category dim"],
    present: Bool[Array, "category term"],
    sharpness: float = 1.0,
) -> Float[Array, ""]:
    """Eq. 6: Σ_c Σ_{w ∈ S_c} -log p(c | w), where p(c | w) = softmax_c(s · c·u_w) (Eq. 3).

    The paper has sharpness s = 1, which on a sphere keeps every logit within ±1.
    """
    logits = sharpness * jnp.einsum("ctd,kd->ctk", term_vectors, category_vectors)
    logits = jnp.where(present.any(1), logits, -1e9)  # a category with no term is padding
    is_own = jnp.eye(len(category_vectors))[:, None, :] * present[..., None]
    return -jnp.sum(is_own * jax.nn.log_softmax(logits))


def global_loss(rows: Rows, batch: Batch, config: Config) -> Float[Array, ""]:
    """Eq. 7: Σ_w -log sigmoid(κ_w u_w·d - b) - k E_d' log sigmoid(b - κ_w u_w·d').

    d' runs over the group's other documents. A word whose document has no slot is left out.
    """
    groups, size = batch.documents.shape
    slots = batch.slots.reshape(groups, -1, 1)
    is_own = slots == jnp.arange(size)
    weights = ((slots >= 0) & (slots < size)) * jnp.where(is_own, 1, config.negatives / (size - 1))
    logits = _group_logits(rows, rows.documents, config)
    return jnp.sum(weights * _softplus(jnp.where(is_own, -logits, logits)))


def local_loss(rows: Rows, batch: Batch, config: Config) -> Float[Array, ""]:
    """Eq. 8: Σ_w Σ_c -log sigmoid(κ_w u_w·v_c - b) - k E_c' log sigmoid(b - κ_w u_w·v_c').

    c runs over the words within h places of w in the same document and block.
    """
    place = np.arange(batch.words.shape[-1])
    distance = np.abs(place[:, None] - place)
    taper = (config.window - distance + 1) / config.window if config.taper_window else 1.0
    band = np.where((distance > 0) & (distance <= config.window), taper, 0).astype(np.float32)
    # Zero the pairs that cross a document border, or touch padding. Subtracting document slots is
    # faster on CPU than a boolean mask.
    slots = batch.slots.astype(rows.words.dtype)
    row, column = (jnp.where(slots < 0, pad, slots) for pad in (-1, -2))
    pairs = jnp.maximum(band - jnp.abs(row[..., :, None] - column[..., None, :]), 0)
    logits = _scores(rows.words, rows.contexts, config)
    groups, shared = batch.negative_words.shape
    # The product sums each row of `pairs`. XLA would fuse a plain `sum` with the sigmoid, which is
    # slower on CPU.
    weights = (pairs @ jnp.full(len(band), config.negatives / shared)).reshape(groups, -1, 1)
    negative_logits = _group_logits(rows, rows.negative_words, config)
    return jnp.sum(pairs * _softplus(-logits)) + jnp.sum(weights * _softplus(negative_logits))


def _group_logits(rows: Rows, shared: Array, config: Config) -> Float[Array, "group word shared"]:
    words = rows.words.reshape(len(shared), -1, shared.shape[-1])
    return _scores(words, shared, config)


def text_loss(rows: Rows, batch: Batch, config: Config) -> Float[Array, ""]:
    """The global and local terms of Eq. 2, summed over a batch."""
    local = local_loss(rows, batch, config)
    return config.document_weight * global_loss(rows, batch, config) + local


def topic_weight(batch: Batch, config: Config) -> Float[Array, ""]:
    """The topic loss counts once per thousand words, so that its pull is the same in any batch."""
    return config.topic_weight * jnp.sum(batch.words >= 0) / 1000


def loss(
    parameters: Parameters, batch: Batch, terms: Int[Array, "category term"], config: Config
) -> Float[Array, ""]:
    """Eq. 2 on one batch. `terms` holds each category's word ids so far, padded with -1."""
    vectors = parameters.word_vectors[terms]
    topics = topic_loss(vectors, parameters.category_vectors, terms >= 0, config.topic_sharpness)
    text = text_loss(gather_rows(parameters, batch), batch, config)
    return topic_weight(batch, config) * topics + text
