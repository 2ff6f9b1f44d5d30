"""Algorithm 1: train for an epoch, choose terms, and repeat."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Protocol

import jax
import numpy as np
import optax
from jax.sharding import Mesh
from jaxtyping import Bool, Float, Int

from cate_jax.config import Config
from cate_jax.embedding.compiling import compile_programs
from cate_jax.embedding.loss import Parameters
from cate_jax.embedding.step import State
from cate_jax.embedding.streams import Round, Segments
from topic_core import InputError
from topic_core.arrays.devices import device_mesh, from_first_process, replicate
from topic_core.arrays.on_disk import return_free_memory
from topic_core.arrays.shapes import bucket, pad_rows
from topic_core.fingerprint import code_fingerprint
from topic_core.monitor import Monitor
from topic_core.progress import progress_bar
from topic_core.text.passages import Passages

# Adagrad's first step is as long as the vector, and would wipe out a pretrained one. So a
# pretrained row starts with this sum of squared gradients, which shortens its steps.
_PRETRAINED_HISTORY = 3e4


class Snapshot(NamedTuple):
    """The vectors at the end of an epoch. Category vectors are random until the warm-up ends."""

    word_vectors: Float[np.ndarray, "vocab dim"]
    category_vectors: Float[np.ndarray, "category dim"]


class Trained(NamedTuple):
    parameters: Parameters  # on the host; the category vectors are padded like `table`
    table: Int[np.ndarray, "category term"]  # the terms in the last topic loss
    losses: list[float]  # per word, by epoch
    snapshots: tuple[Snapshot, ...]


class Guide(Protocol):
    """Chooses the terms that the topic loss pulls towards each category, as tables of their ids."""

    def table(self) -> np.ndarray: ...
    def prepare(self) -> list[object]: ...
    def start(self, word_vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...
    def next(self, parameters: Parameters, table: np.ndarray, done: float) -> np.ndarray: ...


class _Run(NamedTuple):
    """All that changes in training, and so all that a checkpoint holds."""

    state: State
    table: np.ndarray
    losses: np.ndarray


def empty_table(categories: int = 0, terms: int = 0) -> Int[np.ndarray, "category term"]:
    """Return a table of no terms, in a shape that similar lists share."""
    return np.full((bucket(categories, least=12), bucket(terms, least=16)), -1, np.int32)


def count_epochs(tokens: int, config: Config) -> int:
    """A small corpus gets more passes: its vectors need them, and they cost little."""
    return config.epochs or min(max(round(8 * math.sqrt(1e6 / tokens)), 8), 24)


def train(
    passages: Passages,
    trained: Bool[np.ndarray, "vocab"],
    guide: Guide | None,
    config: Config,
    pretrained: Float[np.ndarray, "vocab dim"] | None,
    monitor: Monitor,
    checkpoint_dir: str | os.PathLike[str] | None = None,
    keep_snapshots: bool = False,
) -> Trained:
    """Learn the vectors and κ, guided by categories if there are any.

    Rows of `pretrained` that are not zero are starting points.
    """
    mesh, timer, snapshots = device_mesh(config.devices), monitor.timer, list[Snapshot]()
    with timer("prepare"):
        segments = Segments(passages, trained, config, mesh)
        seeded = guide.table() if guide else empty_table()
    epochs, steps = count_epochs(segments.tokens, config), segments.count * segments.steps
    warmup, words = min(config.warmup_epochs, epochs - 1), passages.corpus.num_words
    with ThreadPoolExecutor(1) as pool:  # XLA compiles while the encoder reads the corpus
        compiling = pool.submit(
            compile_programs, segments.first, len(passages), seeded, config, mesh
        )
        guidance = guide.prepare() if guide else []
        with timer("compile"):
            programs = compiling.result()

    with timer("compile"):
        fresh, key = programs.start(config.seed)
        return_free_memory()

    def begin() -> _Run:
        state = fresh if pretrained is None else _start_from(fresh, pretrained, mesh)
        return _Run(state, np.full_like(seeded, -1), np.zeros(epochs, np.float32))

    def place(saved: list[Any]) -> _Run:
        jax.tree.map(lambda table: table.delete(), fresh)  # or memory would hold two states
        state = jax.tree.unflatten(jax.tree.structure(fresh), jax.tree.leaves(saved[0]))
        return _Run(replicate(state, mesh), *saved[1:])

    def advance(run: _Run, call: Round) -> _Run:
        state, table, losses = run
        if guide and call.opens_epoch and call.epoch == warmup:
            with timer("select"):
                state, table = _place_categories(state, guide, mesh)
        with timer("train"):
            stream = segments.stream(call.segment)
            state, loss = programs.advance(state, stream, table, key, call.steps, epochs * steps)
            losses[call.epoch] += _finite(float(loss)) * call.steps / steps
        if call.closes_epoch and keep_snapshots:
            vectors, *_, categories, _ = _on_host(state, len(trained), len(passages))
            snapshots.append(Snapshot(*(np.array(t, np.float16) for t in (vectors, categories))))
        if call.closes_epoch and guide and call.epoch >= warmup:
            with timer("select"):
                share = (call.epoch + 1 - warmup) / (epochs - warmup)
                table = from_first_process(guide.next(state.parameters, table, share))
        bar.update(round(int(state.step) / steps * words) - bar.n)
        return _Run(state, table, losses)

    text = passages.corpus.fingerprint if checkpoint_dir else ""
    identity = (
        code_fingerprint("cate_jax"),
        text,
        *guidance,
        seeded,
        config,
        pretrained,
        mesh.size,
    )
    counting: dict[str, Any] = {"total": epochs * words, "unit": " words", "unit_scale": True}
    with (
        monitor.resuming(checkpoint_dir, *identity) as resumable,
        progress_bar("Training", monitor.progress, **counting) as bar,
    ):
        parameters, table, losses = resumable.checkpoints.loop(
            segments.rounds(epochs),
            begin,
            advance,
            finish=lambda run: (_on_host(run.state, len(trained), len(passages)), *run[1:]),
            place=place,
            milestone=lambda call: call.closes_epoch,
        )
    return Trained(Parameters(*parameters), table, losses.tolist(), tuple(snapshots))


def _on_host(state: State, terms: int, passages: int) -> Parameters:
    """Return the tables of terms and passages without their padding."""
    tables = zip(state.parameters, (terms, terms, passages, None, terms), strict=True)
    return Parameters._make([np.asarray(table)[:rows] for table, rows in tables])  # type: ignore[misc]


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
    placed = np.flatnonzero(vectors.any(1))  # a category with no start vector stays random
    categories[placed] = vectors[placed]
    categories, table = from_first_process((categories, table))
    moved = parameters._replace(category_vectors=replicate(categories, mesh))
    return state._replace(parameters=moved), table


def _finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise InputError("Training diverged. Lower learning_rate and specificity_rate.")
    return loss
