"""Algorithm 1: train for an epoch, choose terms, and repeat."""

import contextlib
import math
import os
from collections.abc import Callable, Sized
from typing import Any, NamedTuple

import numpy as np
import optax
from jax.sharding import Mesh
from jaxtyping import Bool, Float

from cate_jax.candidates import name_vectors
from cate_jax.config import Config
from cate_jax.guidance import guide_terms, next_terms, padded_terms
from cate_jax.objective import Parameters
from cate_jax.occurrences import Occurrences
from cate_jax.passages import Passages
from cate_jax.programs import compile_programs
from cate_jax.streams import Segments
from cate_jax.training import State
from topic_core import InputError, Timer
from topic_core.checkpoints import Checkpoints
from topic_core.devices import device_mesh, from_first_process, replicate
from topic_core.shapes import pad_rows
from topic_core.text.store import return_free_memory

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
    found: Occurrences | None,
    config: Config,
    pretrained: Float[np.ndarray, "vocab dim"] | None,
    report: Callable[[Progress], None],
    timer: Timer,
    keeping: Keeping,
) -> Trained:
    """Learn the vectors and κ, guided by the categories in `found` if there are any.

    Rows of `pretrained` that are not zero are starting points.
    """
    mesh, mentions = device_mesh(config.devices), found.mentions if found else []
    snapshots: list[Snapshot] = []
    with contextlib.ExitStack() as exits:
        with timer("prepare"):
            segments = Segments(passages, trained, config, mesh)
            seeded = padded_terms(mentions, [[] for _ in mentions], config)
        epochs, steps = count_epochs(segments.tokens, config), segments.count * segments.steps
        warmup, total = min(config.warmup_epochs, epochs - 1), epochs * steps
        with timer("compile"):
            programs = compile_programs(segments.first, len(passages), seeded, config, mesh)
            state, key = programs.start(config.seed)
            if pretrained is not None:
                state = _start_from(state, pretrained, mesh)
            return_free_memory()
        with timer("checkpoint"):
            folder, named = keeping.checkpoint_dir, [m.terms.tolist() for m in mentions]
            text = passages.corpus.fingerprint if folder else ""
            identity = (text, named, seeded, config, pretrained, mesh.size)
            checkpoints = exits.enter_context(Checkpoints(folder, *identity))
            guide, losses = np.full_like(seeded, -1), np.zeros(epochs, np.float32)
            if saved := checkpoints.restore((state, guide, losses)):
                state, guide, losses = replicate(saved[0], mesh), saved[1], saved[2].copy()
                del saved
        done = int(state.step)
        report(Progress(done / steps, epochs))

        for stream, count in segments.rounds(done, total):
            epoch = done // steps
            if found and done == warmup * steps:
                state, guide = _place_categories(state, found, mesh), seeded
            with timer("train"):
                state, loss = programs.advance(state, stream, guide, key, count, total)
                losses[epoch] += _finite(float(loss)) * count / steps
            done += count
            if done % steps == 0 and keeping.snapshots:
                words, *_, categories, _ = _on_host(state, trained, passages, mentions)
                snapshots.append(Snapshot(*(np.array(t, np.float16) for t in (words, categories))))
            if done % steps == 0 and found and epoch >= warmup:
                with timer("select"):
                    share = (epoch + 1 - warmup) / (epochs - warmup)
                    terms = guide_terms(guide, mentions)
                    terms = next_terms(state.parameters, found, terms, share, config)
                    guide = from_first_process(padded_terms(mentions, terms, config))
            if (done % steps == 0 and not checkpoints.busy) or checkpoints.due:
                with timer("checkpoint"):
                    checkpoints.save((state, guide, losses))
            report(Progress(done / steps, epochs))
    parameters = _on_host(state, trained, passages, mentions)
    return Trained(parameters, guide_terms(guide, mentions), losses.tolist(), tuple(snapshots))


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


def _place_categories(state: State, found: Occurrences, mesh: Mesh) -> State:
    parameters: Any = state.parameters
    words, categories = np.asarray(parameters.word_vectors), np.array(parameters.category_vectors)
    categories[: len(found.mentions)] = name_vectors(words, found.corpus.vocabulary, found.mentions)
    placed = replicate(from_first_process(categories), mesh)
    return state._replace(parameters=parameters._replace(category_vectors=placed))


def _finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise InputError("Training diverged. Lower learning_rate and specificity_rate.")
    return loss
