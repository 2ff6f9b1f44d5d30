"""Run the solver: starts, restarts, and the repair of empty or repeated topics."""

import dataclasses
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Bool, Float

from seanmf_jax import solver, starts
from seanmf_jax.config import Config
from seanmf_jax.factorisation import steps
from seanmf_jax.factorisation.sharding import Layout
from seanmf_jax.matrices.anchors import Anchors, allowed_topics, anchored_start, with_anchor_rows
from topic_core.arrays.devices import replicate
from topic_core.arrays.vectors import Rows, squared_norm
from topic_core.errors import InputError
from topic_core.monitor import Monitor

_BATCH_ENTRIES = 2**24  # most entries of V, summed over the restarts that are solved together
_REPAIRS = 4
_COPY_COSINE = 0.95
_LEAST_SHARE = 1e-6  # of the largest topic's squared norm; below it a topic is rounding noise

_Solution = tuple[steps.Summary, np.ndarray]  # a run's summary, and `keep(V)`


class TooManyTopicsError(InputError):
    """The corpus cannot fill this many distinct topics."""


@dataclasses.dataclass(frozen=True, eq=False)
class Factorisation:
    """X ~ W V'. The columns of W have unit length; named topics come first, then the largest."""

    term_factor: Float[np.ndarray, "term topic"]
    sizes: Float[np.ndarray, "topic"]  # the lengths of V's columns
    losses: Float[np.ndarray, "iteration"]
    converged: bool


def factorise(
    matrix: Rows,
    num_topics: int,
    config: Config,
    layout: Layout,
    keep: Callable[[Float[Array, "column width"]], Float[Array, "row width"]],
    monitor: Monitor,
    anchors: Anchors = (),
    start: Float[np.ndarray, "term topic"] | None = None,
) -> tuple[Factorisation, Float[np.ndarray, "row topic"]]:
    """Factorise X from the config's starts, or from the W in `start`.

    V grows with the corpus, so it stays on the devices. Only what `keep` makes of it is returned.
    """
    num_terms = matrix.shape[0]
    with monitor.timer("matrices"):
        matrix, anchors = with_anchor_rows(matrix, anchors, num_topics)
        allowed = allowed_topics(matrix.shape[0], num_topics, anchors)
        problem = solver.Problem(
            layout.split(matrix), float(config.sparsity) or None, layout.share(allowed)
        )
    runs = _Runs(problem, allowed.shape, config, layout, keep, monitor)
    solution, kept = runs.best_start(anchors) if start is None else runs.solve_from(start[None])
    for attempt in range(_REPAIRS + 1):
        terms = np.asarray(solution.terms)[:num_terms, :num_topics]
        grams = [terms.T @ terms, np.asarray(solution.column_gram)[:num_topics, :num_topics]]
        sizes = np.diag(grams[0]) * np.diag(grams[1])
        faulty = _empty_or_repeated(grams, sizes, len(anchors))
        if not faulty.any():
            break
        if attempt == _REPAIRS:
            advice = "Lower num_topics" + (" or sparsity." if config.sparsity else ".")
            raise TooManyTopicsError(
                f"The corpus fills only {num_topics - faulty.sum()} distinct topics, "
                f"not {num_topics}. {advice}"
            )
        solution, kept = runs.solve_from(_reseeded(matrix, solution, faulty, allowed)[None])

    order = np.argsort(-np.where(np.arange(num_topics) < len(anchors), np.inf, sizes), stable=True)
    terms = np.take(terms / np.sqrt(np.diag(grams[0])), order, axis=1)
    losses = (
        squared_norm(matrix) / 2
        - np.asarray(solution.gains, np.float64)[: int(solution.iterations)]
    )
    result = Factorisation(terms, np.sqrt(sizes[order]), losses, bool(solution.converged))
    return result, kept.take(order, axis=1)


@dataclasses.dataclass(frozen=True)
class _Runs:
    """Runs of the solver on one problem."""

    problem: solver.Problem
    shape: tuple[int, ...]  # of W, without padding
    config: Config
    layout: Layout
    keep: Callable[[Array], Array]
    monitor: Monitor

    def best_start(self, anchors: Anchors) -> _Solution:
        random, best = np.random.default_rng(self.config.seed), None
        if self.config.start == "nndsvd":
            size = self.layout.width + starts.OVERSAMPLING
            probe = random.standard_normal((self.shape[0], size), np.float32)
            best = self._solve(lambda: self._nndsvd(probe, anchors))
        remaining = self.config.restarts - (best is not None)
        batch_size = max(1, _BATCH_ENTRIES // (self.layout.columns * self.layout.width))
        for first in range(0, remaining, batch_size):
            batch = random.random((min(batch_size, remaining - first), *self.shape), np.float32)
            solution = self.solve_from(
                np.stack([anchored_start(terms, anchors) for terms in batch])
            )
            best = max(best or solution, solution, key=lambda s: s[0].gains[s[0].iterations - 1])
        assert best is not None
        return best

    def solve_from(self, batch: Float[np.ndarray, "start term topic"]) -> _Solution:
        return self._solve(lambda: self._start(steps.start_from_terms, self.layout.share(batch)))

    def _nndsvd(self, probe: np.ndarray, anchors: Anchors) -> solver.State:
        mesh, run, matrix = self.layout.mesh, self.monitor.run, self.problem.matrix
        basis = self.monitor.checkpoints.loop(
            self.monitor.bar("Starting", self.layout.calls(matrix, starts.POWER_ITERATIONS)),
            begin=lambda: self.layout.share(probe, probe.shape[1]),
            advance=lambda basis, rounds: run("start", steps.sharpen(mesh), matrix, basis, rounds),
            finish=np.asarray,
            place=lambda saved: replicate(saved, mesh),
        )
        state = self._start(steps.start_from_basis, replicate(basis, mesh))
        if not anchors:
            return state
        terms = anchored_start(np.asarray(state.ahead)[0, :, : self.shape[1]], anchors)
        return self._start(steps.start_from_terms, self.layout.share(terms[None]))

    def _start(self, step: Callable[..., Any], array: Any) -> solver.State:
        start = step(self.layout.mesh, max_iterations=self.config.max_iterations)
        return self.monitor.run("start", start, self.problem, array)

    def _solve(self, begin: Callable[[], solver.State]) -> _Solution:
        """Solve a batch of starts, and return the one with the lowest loss."""
        mesh, run, problem = self.layout.mesh, self.monitor.run, self.problem
        tolerance = float(self.config.tolerance)
        calls = self.layout.calls(problem.matrix, self.config.max_iterations)

        def finish(state: solver.State) -> tuple[steps.Summary, Array]:
            summary, columns = run("train", steps.summarise(mesh), problem.matrix, state)
            state.factors.columns.delete()
            return summary, self.keep(columns)

        summary, kept = self.monitor.checkpoints.loop(
            self.monitor.bar("Factorising", calls),
            begin,
            lambda now, rounds: run("train", steps.advance(mesh), problem, now, tolerance, rounds),
            finish,
            place=lambda saved: steps.place_state(saved, mesh),
            # Test convergence on the host: comparing device arrays would compile a program.
            stop=lambda state: bool(
                state._replace(
                    flat_iterations=jax.device_get(state.flat_iterations)
                ).converged.all()
            ),
        )
        return steps.Summary(*summary), kept


def _empty_or_repeated(
    grams: list[Float[np.ndarray, "topic topic"]], sizes: Float[np.ndarray, "topic"], named: int
) -> Bool[np.ndarray, "topic"]:
    """A topic repeats an earlier one if it has the same terms, or the same documents."""
    empty = sizes <= _LEAST_SHARE * sizes.max()
    repeated = np.zeros_like(empty)
    for gram in grams:
        lengths = np.sqrt(np.diag(gram))
        repeated |= np.triu(gram > _COPY_COSINE * np.outer(lengths, lengths), 1)[~empty].any(axis=0)
    repeated[:named] = False  # two names may well be alike
    return empty | repeated


def _reseeded(
    matrix: Rows,
    summary: steps.Summary,
    faulty: Bool[np.ndarray, "topic"],
    allowed: Bool[np.ndarray, "term topic"],
) -> Float[np.ndarray, "term topic"]:
    """Return W with each faulty topic moved to one of the terms that are explained worst."""
    terms = np.array(summary.terms[: len(allowed), : len(faulty)])
    residuals = (matrix * matrix).sum(axis=1) - summary.explained[: len(allowed)]
    for topic in np.flatnonzero(faulty):
        worst = np.where(allowed[:, topic], residuals, -np.inf).argmax()
        terms[:, topic] = terms[worst] = 0
        terms[worst, topic], residuals[worst] = 1, -np.inf
    return terms
