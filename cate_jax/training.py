"""The state of training, and pure functions that advance it."""

import functools
import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from cate_jax.batches import Stream, sample_batch
from cate_jax.config import Config
from cate_jax.objective import Batch, Parameters, gather_rows, text_loss, topic_loss, topic_weight
from cate_jax.row_update import Touched, touched_rows, update_rows
from cate_jax.sphere import normalise, scale_by_row_adagrad, sphere_sgd

_SPECIFICITY_RANGE = (1e-3, 1e3)


class Optimisers(NamedTuple):
    """One transformation for each table of unit vectors, and one for log κ."""

    vectors: optax.GradientTransformation
    specificity: optax.GradientTransformation

    def by_table(self) -> tuple[optax.GradientTransformation, ...]:
        return (self.vectors,) * 4 + (self.specificity,)


class State(NamedTuple):
    parameters: Parameters
    optimiser_states: tuple[Any, ...]  # one for each table of `parameters`
    step: Int[Array, ""]


def make_optimisers(config: Config, total_steps: int) -> Optimisers:
    """Return the config's optimisers, with rates that fall in a line to zero."""
    vector_rate = optax.linear_schedule(config.learning_rate, 0.0, total_steps)
    specificity_rate = optax.linear_schedule(config.specificity_rate, 0.0, total_steps)
    adaptive = config.optimiser == "adagrad"

    def move(update: Array, log_kappa: Any) -> Array:
        kappa = jnp.exp(log_kappa)
        # Plain SGD moves κ itself, as in the paper: the gradient in κ is that in log κ over κ.
        moved = kappa * jnp.exp(update) if adaptive else kappa + update / kappa
        return jnp.where(update == 0, 0, jnp.log(jnp.clip(moved, *_SPECIFICITY_RANGE)) - log_kappa)

    return Optimisers(
        vectors=sphere_sgd(vector_rate, adaptive),
        specificity=optax.chain(
            scale_by_row_adagrad() if adaptive else optax.identity(),
            optax.scale_by_learning_rate(specificity_rate),
            optax.stateless_with_tree_map(move),
        ),
    )


def init(
    key: PRNGKeyArray, terms: int, documents: int, categories: int, config: Config
) -> Parameters:
    """Return random unit vectors, and the same κ for every word."""
    bounds = [terms, 2 * terms, 2 * terms + documents]
    shape = (bounds[-1] + categories, config.dimension)
    tables = jnp.split(normalise(jax.random.uniform(key, shape, minval=-1)), bounds)
    log_specificity = jnp.full(terms, math.log(config.initial_specificity), tables[0].dtype)
    return Parameters._make([*tables, log_specificity])


def init_state(parameters: Parameters, optimisers: Optimisers) -> State:
    states = (o.init(table) for o, table in zip(optimisers.by_table(), parameters, strict=True))
    return State(parameters, tuple(states), jnp.zeros((), jnp.int32))


def step(
    state: State,
    batch: Batch,
    terms: Int[Array, "category term"],
    optimisers: Optimisers,
    config: Config,
    pieces: int = 1,
) -> State:
    """Take one step down `loss`, reading and writing only the rows that the batch touches.

    The gradient is summed over `pieces` equal parts of the batch, which changes only the speed.
    """
    parameters = state.parameters
    size = len(parameters.word_vectors)
    words = touched_rows(size, batch.words, terms)
    contexts = touched_rows(size, batch.words, batch.negative_words)
    documents = touched_rows(len(parameters.document_vectors), batch.documents)
    touched = (words, contexts, documents, Touched(None, None), words)

    def add_piece(totals: tuple[Array, ...], piece: Batch) -> tuple[tuple[Array, ...], None]:
        rows = jax.grad(text_loss)(gather_rows(parameters, piece), piece, config)
        context_total = contexts.add(totals[1], piece.words, rows.contexts)
        return (
            words.add(totals[0], piece.words, rows.words),
            contexts.add(context_total, piece.negative_words, rows.negative_words),
            documents.add(totals[2], piece.documents, rows.documents),
        ), None

    zeros = tuple(jnp.zeros_like(t.take(p)) for t, p in zip(touched[:3], parameters, strict=False))
    split = jax.tree.map(lambda ids: ids.reshape(pieces, -1, *ids.shape[1:]), batch)
    (scaled, context_gradient, document_gradient), _ = jax.lax.scan(add_piece, zeros, split)

    # The text loss sees only κu, so its gradient in log κ is the radial part of that in u.
    word_gradient = jnp.exp(words.take(parameters.log_specificity))[:, None] * scaled
    specificity_gradient = jnp.sum(word_gradient * words.take(parameters.word_vectors), axis=-1)
    term_gradient, category_gradient = jax.grad(topic_loss, (0, 1))(
        parameters.word_vectors[terms],
        parameters.category_vectors,
        terms >= 0,
        config.topic_sharpness,
    )
    weight = topic_weight(batch, config)
    gradients = (
        words.add(word_gradient, terms, weight * term_gradient),
        context_gradient,
        document_gradient,
        weight * category_gradient,
        specificity_gradient,
    )
    inputs = (optimisers.by_table(), parameters, state.optimiser_states, touched, gradients)
    tables, states = zip(*map(update_rows, *inputs), strict=True)
    return State(Parameters._make(tables), states, state.step + 1)


@functools.partial(jax.jit, static_argnames=("config", "total_steps"), donate_argnames="state")
def train_steps(
    state: State,
    stream: Stream,
    terms: Int[Array, "category term"],
    key: PRNGKeyArray,
    count: Int[Array, ""] | int,
    *,
    config: Config,
    total_steps: int,
) -> tuple[State, Float[Array, ""]]:
    """Take `count` steps on the device, and return the text loss per word just before the last.

    That loss is taken on a part of the batch. `state` is donated: use the one returned.
    """
    optimisers = make_optimisers(config, total_steps)

    def advance(_: Any, carry: tuple[State, Array]) -> tuple[State, Array]:
        state, _ = carry
        batch = sample_batch(stream, key, state.step)
        part = jax.tree.map(lambda ids: ids[:8], batch)
        value = text_loss(gather_rows(state.parameters, part), part, config)
        value /= jnp.maximum(jnp.sum(part.words >= 0), 1)
        return step(state, batch, terms, optimisers, config, stream.layout.pieces), value

    start = jnp.zeros((), state.parameters.word_vectors.dtype)
    return jax.lax.fori_loop(0, count, advance, (state, start))
