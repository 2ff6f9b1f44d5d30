"""The loss, the targets of self-training, and steps on the device."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int

from cate_jax.westclass.network import Network


class Batches(NamedTuple):
    """Documents in fixed batches, each with a vocabulary of its own."""

    rows: Int[Array, "batch document"]  # where each document and its target came from
    terms: Int[Array, "batch term"]
    documents: Int[Array, "batch document position"]  # indices into `terms`, or -1


class State(NamedTuple):
    parameters: Any
    optimiser_state: optax.OptState
    step: Int[Array, ""]


def make_batches(
    documents: Int[np.ndarray, "document position"], order: Int[np.ndarray, "document"], size: int
) -> Batches:
    """Cut documents into batches in the given order. The last is filled up from the first."""
    size = min(size, len(order))
    rows = np.resize(order, (-(-len(order) // size), size))
    used = [np.unique(documents[batch]) for batch in rows]
    terms = np.zeros((len(rows), max(map(len, used))), np.int32)
    local = np.empty((*rows.shape, documents.shape[1]), np.int32)
    for index, (batch, ids) in enumerate(zip(rows, used, strict=True)):
        terms[index, : len(ids)] = ids
        local[index] = np.where(documents[batch] < 0, -1, np.searchsorted(ids, documents[batch]))
    return Batches(*jax.device_put((rows, terms, local)))


def sharpen(shares: Float[Array, "document category"]) -> Float[Array, "document category"]:
    """Return the targets of self-training: q² / f scaled to sum to 1, where f = Σ_documents q."""
    weights = shares**2 / jnp.maximum(shares.sum(0), 1e-12)
    return weights / weights.sum(1, keepdims=True)


def loss(
    parameters: Any,
    word_vectors: Float[Array, "vocab dim"],
    documents: Int[Array, "document position"],
    targets: Float[Array, "document category"],
    network: Network,
) -> Float[Array, ""]:
    """The mean of KL(target ‖ prediction)."""
    logits: Any = network.apply(parameters, word_vectors, documents)
    return optax.losses.kl_divergence(jax.nn.log_softmax(logits), targets).mean()


@functools.partial(jax.jit, static_argnames=("network", "optimiser"))
def train_steps(
    state: State,
    word_vectors: Float[Array, "vocab dim"],
    batches: Batches,
    targets: Float[Array, "document category"],
    count: Int[Array, ""] | int,
    *,
    network: Network,
    optimiser: optax.GradientTransformation,
) -> State:
    """Take `count` steps, going round the batches from where `state` stopped."""

    def advance(_: Any, state: State) -> State:
        rows, terms, documents = (part[state.step % len(part)] for part in batches)
        inputs = (word_vectors[terms], documents, targets[rows], network)
        gradient = jax.grad(loss)(state.parameters, *inputs)
        updates, moments = optimiser.update(gradient, state.optimiser_state, state.parameters)
        return State(optax.apply_updates(state.parameters, updates), moments, state.step + 1)

    return jax.lax.fori_loop(0, count, advance, state)
