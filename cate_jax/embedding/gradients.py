"""The gradient of the loss on one batch, in the rows that the batch touches."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Int

from cate_jax.config import Config
from cate_jax.embedding.loss import (
    Batch,
    Parameters,
    gather_rows,
    text_loss,
    topic_loss,
    topic_weight,
)
from cate_jax.embedding.row_update import Touched

_PROBED_GROUPS = 4


def topic_gradients(
    parameters: Parameters, batch: Batch, terms: Int[Array, "category term"], config: Config
) -> tuple[Array, ...]:
    """Return the topic loss's gradients in the term vectors and in the category vectors.

    The third result is the radial part of each term's gradient: its dot product with the vector.
    """

    def gradients(vectors: Array, categories: Array) -> tuple[Array, ...]:
        unscaled = jax.grad(topic_loss, (0, 1))(
            vectors, categories, terms >= 0, config.topic_sharpness
        )
        of_terms, of_categories = (topic_weight(batch, config) * part for part in unscaled)
        return of_terms, of_categories, jnp.sum(of_terms * vectors, axis=-1)

    def zeros(vectors: Array, categories: Array) -> tuple[Array, ...]:
        return tuple(map(jnp.zeros_like, (vectors, categories, vectors[..., 0])))

    # `cond` makes this one operation, which XLA runs before the word vectors are updated. Without
    # it, XLA copies the whole table so that it can read the old values later.
    inputs = parameters.word_vectors[terms], parameters.category_vectors
    return jax.lax.cond(jnp.any(terms >= 0), gradients, zeros, *inputs)


def text_gradients(
    parameters: Parameters,
    batch: Batch,
    touched: Sequence[Touched],
    config: Config,
    pieces: int,
    axis: str | None,
) -> tuple[Array, ...]:
    """Return the text loss's gradients in the word, context and document vectors, and a loss.

    Each gradient has a row for each slot of its `Touched`. The loss is per word, and is estimated
    from the first `_PROBED_GROUPS` groups alone.
    """
    words, contexts, documents = touched
    split = jax.tree.map(lambda ids: ids.reshape(pieces, -1, *ids.shape[1:]), batch)
    device, devices = (jax.lax.axis_index(axis), jax.lax.axis_size(axis)) if axis else (0, 1)

    def probe(*inputs: Any) -> Array:
        vectors, part = jax.tree.map(lambda table: table[:_PROBED_GROUPS], inputs)
        return jnp.stack([text_loss(vectors, part, config), jnp.sum(part.words >= 0)])

    def cut(turn: Any) -> Batch:
        return jax.tree.map(lambda ids: ids[turn * devices + device], split)

    # Each turn slices out the piece for the next turn. If it sliced its own, XLA would fuse the
    # slicing into every kernel and slow them all.
    def add_piece(turn: Any, carry: tuple[Batch, Any]) -> tuple[Batch, Any]:
        piece, totals = carry
        vectors = gather_rows(parameters, piece)
        rows = jax.grad(text_loss)(vectors, piece, config)
        kappa = jnp.exp(jnp.take(parameters.log_specificity, piece.words, mode="clip"))
        context_total = contexts.add(totals[1], piece.words, rows.contexts)
        return cut(turn + 1), (
            words.add(totals[0], piece.words, kappa[..., None] * rows.words),
            contexts.add(context_total, piece.negative_words, rows.negative_words),
            documents.add(totals[2], piece.documents, rows.documents),
            jax.lax.cond(turn == 0, lambda: probe(vectors, piece), lambda: totals[3]),
        )

    totals = tuple(jnp.zeros_like(t.take(p)) for t, p in zip(touched, parameters, strict=False))
    totals += (jnp.zeros(2, totals[0].dtype),)
    if pieces == devices:
        _, totals = add_piece(0, (cut(0), totals))
    else:  # the pieces at the end, which are all padding, cost nothing
        filled = jnp.max(jnp.arange(1, pieces + 1) * jnp.any(split.words >= 0, axis=(1, 2, 3)))
        turns = (filled + devices - 1) // devices
        _, totals = jax.lax.fori_loop(0, turns, add_piece, (cut(0), totals))
    *gradients, (loss, size) = jax.lax.psum(totals, axis) if axis else totals
    return *gradients, loss / jnp.maximum(size, 1)
