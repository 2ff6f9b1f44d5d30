"""Algorithm 1: train for an epoch, choose terms, and repeat."""

import functools
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import jax
import numpy as np
import optax
from jaxtyping import Float

from cate_jax.batches import Stream, make_stream
from cate_jax.candidates import name_vectors
from cate_jax.config import Config
from cate_jax.guidance import next_terms, padded_terms
from cate_jax.objective import Parameters
from cate_jax.occurrences import Occurrences
from cate_jax.training import State, init, init_state, make_optimisers, train_steps
from topic_core import Corpus, InputError, Timer

_TOKENS_PER_REPORT = 2**19
# Adagrad's first step is as long as the vector. This much history keeps a pretrained start.
_PRETRAINED_HISTORY = 3e4


class Progress(NamedTuple):
    """How far training is. Epochs are fractional."""

    epoch: float
    epochs: int


class Snapshot(NamedTuple):
    """The vectors at the end of an epoch. Category vectors are random until the warm-up ends."""

    word_vectors: Float[np.ndarray, "vocab dim"]
    category_vectors: Float[np.ndarray, "category dim"]


class Trained(NamedTuple):
    parameters: Parameters  # on the host
    terms: list[list[int]]  # each category's terms in the last topic loss, seeds apart
    losses: list[float]  # per word, by epoch
    snapshots: tuple[Snapshot, ...]


def count_epochs(stream: Stream, config: Config) -> int:
    """A small corpus gets more passes: its vectors need them, and they cost little."""
    by_size = round(8 * math.sqrt(1e6 / len(stream.words)))
    return config.epochs or min(max(by_size, 8), 24)


def train(
    corpus: Corpus,
    found: Occurrences | None,
    config: Config,
    pretrained: Float[np.ndarray, "vocab dim"] | None = None,
    report: Callable[[Progress], None] = lambda _: None,
    timer: Timer | None = None,
    keep_snapshots: bool = False,
) -> Trained:
    """Learn the vectors and κ, guided by the categories in `found` if there are any.

    Rows of `pretrained` that are not zero are starting points.
    """
    timer = timer or Timer()
    mentions = found.mentions if found else []
    terms: list[list[int]] = [[] for _ in mentions]
    guide = np.full(padded_terms(found, terms, config).shape if found else (1, 1), -1, np.int32)
    with timer("prepare"):
        stream = make_stream(corpus, config, [term for m in mentions for term in m.terms])
    epochs, steps = count_epochs(stream, config), stream.layout.steps_per_epoch
    warmup = min(config.warmup_epochs, epochs - 1)
    with timer("compile"):
        sizes = (len(corpus.vocabulary), len(corpus), len(guide))
        start = _start.trace(config.seed, sizes, config, epochs * steps)
        state_shape, key_shape = start.out_info
        with ThreadPoolExecutor(
            1
        ) as pool:  # XLA compiles one program while Python traces the other
            compiled_start = pool.submit(start.lower().compile)
            advance = train_steps.lower(
                state_shape, stream, guide, key_shape, 0, config=config, total_steps=epochs * steps
            ).compile()
        state, key = compiled_start.result()(config.seed)
        if pretrained is not None:
            state = _start_from(state, pretrained)

    losses, snapshots = [], []
    chunk = max(_TOKENS_PER_REPORT * steps // len(stream.words), 1)
    for epoch in range(epochs):
        if found and epoch == warmup:
            state = _place_categories(state, found)
            guide = padded_terms(found, terms, config)
        values = []
        with timer("train"):
            for first in range(0, steps, chunk):
                count = min(chunk, steps - first)
                state, loss = advance(state, stream, guide, key, count)
                values.append(_finite(float(loss)))
                report(Progress(epoch + (first + count) / steps, epochs))
        losses.append(float(np.mean(values)))
        if keep_snapshots:
            tables = (state.parameters.word_vectors, state.parameters.category_vectors)
            snapshots.append(Snapshot(*(np.asarray(table, np.float16) for table in tables)))
        if found and epoch >= warmup:
            with timer("select"):
                done = (epoch + 1 - warmup) / (epochs - warmup)
                terms = next_terms(state.parameters, found, terms, done, config)
                guide = padded_terms(found, terms, config)
    return Trained(jax.device_get(state.parameters), terms, losses, tuple(snapshots))


@functools.partial(jax.jit, static_argnames=("sizes", "config", "total_steps"))
def _start(
    seed: int, sizes: tuple[int, int, int], config: Config, total_steps: int
) -> tuple[State, jax.Array]:
    parameters = init(jax.random.key(seed), *sizes, config)
    return init_state(parameters, make_optimisers(config, total_steps)), jax.random.key(~seed)


def _start_from(state: State, pretrained: np.ndarray) -> State:
    known = np.count_nonzero(pretrained, axis=1) > 0
    parameters, states = state.parameters, list(state.optimiser_states)
    words, contexts = jax.device_put(
        [np.where(known[:, None], pretrained, table) for table in parameters[:2]]
    )
    history = optax.tree_utils.tree_get(states[0], "sum_of_squares")
    if history is not None:
        history = np.where(known, np.float32(_PRETRAINED_HISTORY), history)
        states[0] = optax.tree_utils.tree_set(states[0], sum_of_squares=history)
    parameters = parameters._replace(word_vectors=words, context_vectors=contexts)
    return jax.device_put(State(parameters, tuple(states), state.step))


def _place_categories(state: State, found: Occurrences) -> State:
    words = np.asarray(state.parameters.word_vectors)
    names = jax.device_put(name_vectors(words, found.corpus.vocabulary, found.mentions))
    return state._replace(parameters=state.parameters._replace(category_vectors=names))


def _finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise InputError("Training diverged. Lower learning_rate and specificity_rate.")
    return loss
