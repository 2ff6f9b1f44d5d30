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
    """Return the gradients in the vectors of terms and categories, and the first's radial part."""

    def gradients(vectors: Array, categories: Array) -> tuple[Array, ...]:
        unscaled = jax.grad(topic_loss, (0, 1))(
            vectors, categories, terms >= 0, config.topic_sharpness
        )
        of_terms, of_categories = (topic_weight(batch, config) * part for part in unscaled)
        return of_terms, of_categories, jnp.sum(of_terms * vectors, axis=-1)

    def zeros(vectors: Array, categories: Array) -> tuple[Array, ...]:
        return tuple(map(jnp.zeros_like, (vectors, categories, vectors[..., 0])))

    # As one operation this also has one place in time. XLA would otherwise copy the word vectors,
    # to be free to read them after they are written.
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
    """Return the gradients in u, v and d, by slot, and the loss per word of the first groups."""
    words, contexts, documents = touched
    split = jax.tree.map(lambda ids: ids.reshape(pieces, -1, *ids.shape[1:]), batch)
    device, devices = (jax.lax.axis_index(axis), jax.lax.axis_size(axis)) if axis else (0, 1)

    def probe(*inputs: Any) -> Array:
        vectors, part = jax.tree.map(lambda table: table[:_PROBED_GROUPS], inputs)
        return jnp.stack([text_loss(vectors, part, config), jnp.sum(part.words >= 0)])

    def cut(turn: Any) -> Batch:
        return jax.tree.map(lambda ids: ids[turn * devices + device], split)

    # Each turn cuts the next one's piece. XLA would fuse its own into, and slow, every kernel.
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
