"""The state of training, and pure functions that advance it."""

import dataclasses
import functools
import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax.sharding import Mesh, PartitionSpec
from jaxtyping import Array, Float, Int, PRNGKeyArray

from cate_jax.config import Config
from cate_jax.embedding.batches import Stream, sample_batch
from cate_jax.embedding.gradients import text_gradients, topic_gradients
from cate_jax.embedding.loss import Batch, Parameters
from cate_jax.embedding.random_bits import random_bits
from cate_jax.embedding.row_update import touched_rows, update_rows
from cate_jax.embedding.sphere import normalise, scale_by_row_adagrad, sphere_sgd

_SPECIFICITY_RANGE = (1e-3, 1e3)
_TRACED = (
    "learning_rate",
    "specificity_rate",
    "document_weight",
    "topic_weight",
    "topic_sharpness",
)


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
    loss: Float[Array, ""]  # text loss per word, on part of the last batch, before the update
    scratch: tuple[Int[Array, "row"], ...]  # buffers that `touched_rows` reuses at each step


def make_optimisers(config: Config, total_steps: Int[Array, ""] | int) -> Optimisers:
    """Return the config's optimisers, with rates that fall in a line to zero."""
    adaptive = config.optimiser == "adagrad"

    def falling(rate: float) -> optax.Schedule:  # optax's own needs a static number of steps
        return lambda count: rate * jnp.maximum(1 - count / total_steps, 0)

    def move(update: Array, log_kappa: Any) -> Array:
        kappa = jnp.exp(log_kappa)
        # Plain SGD moves κ itself, as in the paper. The gradient in κ is the gradient in log κ
        # divided by κ.
        moved = kappa * jnp.exp(update) if adaptive else kappa + update / kappa
        return jnp.where(update == 0, 0, jnp.log(jnp.clip(moved, *_SPECIFICITY_RANGE)) - log_kappa)

    return Optimisers(
        vectors=sphere_sgd(falling(config.learning_rate), adaptive),
        specificity=optax.chain(
            scale_by_row_adagrad() if adaptive else optax.identity(),
            optax.scale_by_learning_rate(falling(config.specificity_rate)),
            optax.stateless_with_tree_map(move),
        ),
    )


def init(
    key: PRNGKeyArray, terms: int, documents: int, categories: int, config: Config
) -> Parameters:
    """Return random unit vectors, and the same κ for every word."""

    def table(number: int, rows: int) -> Array:
        bits = random_bits(
            key, -1 - number, jnp.arange(rows)[:, None], jnp.arange(config.dimension)
        )
        return normalise(bits.astype(jnp.int32).astype(float) / 2.0**31)

    tables = [table(*sized) for sized in enumerate((terms, terms, documents, categories))]
    log_specificity = jnp.full(terms, math.log(config.initial_specificity), tables[0].dtype)
    return Parameters._make([*tables, log_specificity])


def init_state(parameters: Parameters, optimisers: Optimisers) -> State:
    states = (o.init(table) for o, table in zip(optimisers.by_table(), parameters, strict=True))
    loss = jnp.zeros((), parameters.word_vectors.dtype)
    scratch = (jnp.zeros(len(table), jnp.int32) for table in parameters[:3])
    return State(parameters, tuple(states), jnp.zeros((), jnp.int32), loss, tuple(scratch))


def step(
    state: State,
    batch: Batch,
    terms: Int[Array, "category term"],
    optimisers: Optimisers,
    config: Config,
    pieces: int = 1,
    axis: str | None = None,
) -> State:
    """Take one step down `loss`, reading and writing only the rows that the batch touches.

    The gradient is summed over `pieces` equal parts of the batch, which changes only the speed.
    Inside `jax.shard_map`, the devices along `axis` share those parts, and all take the same step.
    """
    parameters = state.parameters
    words = touched_rows(state.scratch[0], batch.words, terms)
    contexts = touched_rows(state.scratch[1], batch.words, batch.negative_words)
    documents = touched_rows(state.scratch[2], batch.documents)
    touched = (words, contexts, documents, words._replace(rows=None), words)
    word_gradient, context_gradient, document_gradient, loss = text_gradients(
        parameters, batch, touched[:3], config, pieces, axis
    )
    term_gradient, category_gradient, topical = topic_gradients(parameters, batch, terms, config)
    word_gradient = words.add(word_gradient, terms, term_gradient)
    # The text loss depends only on the product κu, so its gradient in log κ is u·(its gradient in
    # u). Take that dot product for the total gradient, as the sphere's optimiser does anyway, and
    # subtract the topic loss's part.
    radial = jnp.sum(word_gradient * words.take(parameters.word_vectors), axis=-1)
    specificity_gradient = words.add(radial, terms, -topical)
    gradients = (
        word_gradient,
        context_gradient,
        document_gradient,
        category_gradient,
        specificity_gradient,
    )
    inputs = (optimisers.by_table(), parameters, state.optimiser_states, touched, gradients)
    tables, states = zip(*map(update_rows, *inputs), strict=True)
    scratch = tuple(table.slot_of for table in touched[:3])
    return State(Parameters._make(tables), states, state.step + 1, loss, scratch)


def train_steps(
    state: State,
    stream: Stream,
    terms: Int[Array, "category term"],
    key: PRNGKeyArray,
    count: Int[Array, ""] | int,
    total_steps: Int[Array, ""] | int,
    *,
    config: Config,
    mesh: Mesh | None = None,
) -> tuple[State, Float[Array, ""]]:
    """Take `count` steps, and return the mean of their losses.

    `state` is donated: use the one returned. The devices of a `mesh` with one axis share each
    batch, and each holds the whole state.
    """
    inputs = (state, stream, terms, key, count, total_steps, traced_settings(config))
    return compiled_steps(*inputs, config=static_settings(config), mesh=mesh)


def traced_settings(config: Config) -> dict[str, Any]:
    """Return the rates and loss weights, which are passed to the compiled step as arguments.

    Changing them needs no recompilation, and `vmap` can sweep them.
    """
    return {name: 1.0 * getattr(config, name) for name in _TRACED}


def static_settings(config: Config) -> Config:
    """Return the rest of a config, which shapes the compiled program."""
    return dataclasses.replace(config, **dict.fromkeys(_TRACED, 0.0))  # type: ignore[arg-type]


@functools.partial(jax.jit, static_argnames=("config", "mesh"), donate_argnames="state")
def compiled_steps(
    state: State, *inputs: Any, config: Config, mesh: Mesh | None
) -> tuple[State, Array]:
    """The jitted body of `train_steps`.

    `config` comes from `static_settings`, and the last of `inputs` from `traced_settings`.
    """
    axis = mesh.axis_names[0] if mesh and mesh.size > 1 else None

    def run(state: State, *inputs: Any) -> tuple[State, Array]:
        stream, terms, key, count, total_steps, traced = inputs
        settings = dataclasses.replace(config, **traced)
        optimisers = make_optimisers(settings, total_steps)

        def advance(_: Any, carry: tuple[State, Array]) -> tuple[State, Array]:
            state, mean = carry
            batch = sample_batch(stream, key, state.step)
            state = step(state, batch, terms, optimisers, settings, stream.layout.pieces, axis)
            return state, mean + state.loss / count

        return jax.lax.fori_loop(0, count, advance, (state, jnp.zeros_like(state.loss)))

    if axis:
        whole = PartitionSpec()
        run = jax.shard_map(run, mesh=mesh, in_specs=whole, out_specs=whole, check_vma=False)
    return run(state, *inputs)
