"""Algorithm 1: train for an epoch, choose terms, and repeat."""

import contextlib
import math
import os
from collections.abc import Callable, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import optax
from jax.sharding import Mesh
from jaxtyping import Bool, Float

from cate_jax.config import Config
from cate_jax.embedding.compiling import compile_programs
from cate_jax.embedding.loss import Parameters
from cate_jax.embedding.step import State
from cate_jax.embedding.streams import Segments
from cate_jax.selection.guide_terms import Guide, empty_table
from topic_core import InputError, Timer
from topic_core.arrays.devices import device_mesh, from_first_process, replicate
from topic_core.arrays.on_disk import return_free_memory
from topic_core.arrays.shapes import pad_rows
from topic_core.storage.checkpoints import Checkpoints
from topic_core.text.passages import Passages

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


class Keeping(NamedTuple):
    """What to keep along the way."""

    checkpoint_dir: str | os.PathLike[str] | None = None
    snapshots: bool = False


def count_epochs(tokens: int, config: Config) -> int:
    """A small corpus gets more passes: its vectors need them, and they cost little."""
    return config.epochs or min(max(round(8 * math.sqrt(1e6 / tokens)), 8), 24)


def train(
    passages: Passages,
    trained: Bool[np.ndarray, "vocab"],
    guide: Guide | None,
    config: Config,
    pretrained: Float[np.ndarray, "vocab dim"] | None,
    report: Callable[[Progress], None],
    timer: Timer,
    keeping: Keeping,
) -> Trained:
    """Learn the vectors and κ, guided by categories if there are any.

    Rows of `pretrained` that are not zero are starting points.
    """
    mesh, mentions = device_mesh(config.devices), guide.mentions if guide else []
    snapshots: list[Snapshot] = []
    with contextlib.ExitStack() as exits:
        with timer("prepare"):
            segments = Segments(passages, trained, config, mesh)
            seeded = guide.table() if guide else empty_table()
        epochs, steps = count_epochs(segments.tokens, config), segments.count * segments.steps
        warmup, total = min(config.warmup_epochs, epochs - 1), epochs * steps
        with ThreadPoolExecutor(1) as pool:
            compiling = pool.submit(
                compile_programs, segments.first, len(passages), seeded, config, mesh
            )
            named = guide.identity if guide else []  # which has the encoder read the corpus
            with timer("compile"):
                programs = compiling.result()
        with timer("compile"):
            state, key = programs.start(config.seed)
            if pretrained is not None:
                state = _start_from(state, pretrained, mesh)
            return_free_memory()
        with timer("checkpoint"):
            folder = keeping.checkpoint_dir
            text = passages.corpus.fingerprint if folder else ""
            identity = (text, *named, seeded, config, pretrained, mesh.size)
            checkpoints = exits.enter_context(Checkpoints(folder, *identity))
            table, losses = np.full_like(seeded, -1), np.zeros(epochs, np.float32)
            if saved := checkpoints.restore((state, table, losses)):
                state, table, losses = replicate(saved[0], mesh), saved[1], saved[2].copy()
                del saved
        done = int(state.step)
        report(Progress(done / steps, epochs))

        for stream, count in segments.rounds(done, total):
            epoch = done // steps
            if guide and done == warmup * steps:
                with timer("select"):
                    state, table = _place_categories(state, guide, mesh)
            with timer("train"):
                state, loss = programs.advance(state, stream, table, key, count, total)
                losses[epoch] += _finite(float(loss)) * count / steps
            done += count
            if done % steps == 0 and keeping.snapshots:
                words, *_, categories, _ = _on_host(state, trained, passages, mentions)
                snapshots.append(Snapshot(*(np.array(t, np.float16) for t in (words, categories))))
            if done % steps == 0 and guide and epoch >= warmup:
                with timer("select"):
                    share = (epoch + 1 - warmup) / (epochs - warmup)
                    table = from_first_process(guide.next(state.parameters, table, share))
            if (done % steps == 0 and not checkpoints.busy) or checkpoints.due:
                with timer("checkpoint"):
                    checkpoints.save((state, table, losses))
            report(Progress(done / steps, epochs))
    parameters = _on_host(state, trained, passages, mentions)
    return Trained(
        parameters, guide.terms(table) if guide else [], losses.tolist(), tuple(snapshots)
    )


def _on_host(state: State, terms: Sized, passages: Sized, categories: Sized) -> Parameters:
    """Return the tables without their padding."""
    tables = zip(state.parameters, (terms, terms, passages, categories, terms), strict=True)
    return Parameters._make([np.asarray(table)[: len(rows)] for table, rows in tables])  # type: ignore[misc]


def _start_from(state: State, pretrained: np.ndarray, mesh: Mesh) -> State:
    parameters, states = state.parameters, list(state.optimiser_states)
    pretrained = pad_rows(pretrained, len(parameters.word_vectors))
    known = np.count_nonzero(pretrained, axis=1) > 0
    words, contexts = (np.where(known[:, None], pretrained, table) for table in parameters[:2])
    history = optax.tree_utils.tree_get(states[0], "sum_of_squares")
    if history is not None:
        history = np.where(known, np.float32(_PRETRAINED_HISTORY), history)
        states[0] = optax.tree_utils.tree_set(states[0], sum_of_squares=history)
    parameters = Parameters._make([words, contexts, *parameters[2:]])
    return replicate(state._replace(parameters=parameters, optimiser_states=tuple(states)), mesh)


def _place_categories(state: State, guide: Guide, mesh: Mesh) -> tuple[State, np.ndarray]:
    parameters: Any = state.parameters
    categories = np.array(parameters.category_vectors)
    vectors, table = guide.start(parameters.word_vectors)
    placed = np.flatnonzero(vectors.any(1))  # one of which nothing is known stays where it is
    categories[placed] = vectors[placed]
    categories, table = from_first_process((categories, table))
    moved = parameters._replace(category_vectors=replicate(categories, mesh))
    return state._replace(parameters=moved), table


def _finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise InputError("Training diverged. Lower learning_rate and specificity_rate.")
    return loss
