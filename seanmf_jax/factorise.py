"""Run the solver: starts, restarts, and the repair of empty or repeated topics."""

import dataclasses
import functools

import jax
import numpy as np
import scipy.sparse
from jaxtyping import Array, Bool, Float

from seanmf_jax import solver, starts
from seanmf_jax.anchors import Anchors, allowed_topics, anchor_rows, anchored_start
from seanmf_jax.config import Config
from seanmf_jax.matrices import squared_norm
from seanmf_jax.monitor import Monitor
from topic_core.errors import InputError
from topic_core.sparse import LANES, on_device

_CHUNK = 10  # iterations between progress reports
_BATCH_ENTRIES = 2**24  # of V, over the restarts that are solved together
_REPAIRS = 4
_COPY_COSINE = 0.95
_LEAST_SHARE = 1e-6  # of the largest topic's squared norm; below it a topic is rounding noise


class TooManyTopicsError(InputError):
    """The corpus cannot fill this many distinct topics."""


@dataclasses.dataclass(frozen=True, eq=False)
class Factorisation:
    """X ~ W V'. The columns of W have unit length; named topics come first, then the largest."""

    term_factor: Float[np.ndarray, "term topic"]
    column_factor: Float[np.ndarray, "column topic"]  # H, and under it sqrt(alpha) Wc
    losses: Float[np.ndarray, "iteration"]
    converged: bool


def factorise(
    matrix: scipy.sparse.csr_array | np.ndarray,
    num_topics: int,
    config: Config,
    anchors: Anchors = (),
    start: Float[np.ndarray, "term topic"] | None = None,
    monitor: Monitor | None = None,
) -> Factorisation:
    """Factorise X from the config's starts, or from the W in `start`."""
    monitor = monitor or Monitor()
    num_terms = matrix.shape[0]
    with monitor.timer("matrices"):
        if anchors:
            extra = anchor_rows(matrix, anchors, num_topics)
            dense = isinstance(matrix, np.ndarray)
            matrix = (
                np.vstack([matrix, extra.toarray()])
                if dense
                else scipy.sparse.vstack([matrix, extra])
            )
            anchors = [np.append(seeds, num_terms + row) for row, seeds in enumerate(anchors)]
        # Unused topics pad the factors to the sparse kernel's fastest width, and stay zero.
        allowed = allowed_topics(matrix.shape[0], num_topics, padded(num_topics), anchors)
        sparsity = float(config.sparsity) or None
        problem = solver.Problem(on_device(matrix), sparsity, jax.device_put(allowed))

    if start is None:
        state = _best_start(problem, num_topics, config, anchors, monitor)
    else:
        start = np.pad(start, ((0, len(anchors)), (0, allowed.shape[1] - num_topics)))
        state = _solve_from(start, problem, config, monitor)
    for attempt in range(_REPAIRS + 1):
        terms, columns = (np.asarray(factor)[:, :num_topics] for factor in state.factors)
        terms = terms[:num_terms]
        grams = [terms.T @ terms, columns.T @ columns]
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
        start = _reseeded(matrix, state.factors, faulty, allowed)
        state = _solve_from(start, problem, config, monitor)

    order = np.argsort(-np.where(np.arange(num_topics) < len(anchors), np.inf, sizes), stable=True)
    terms, columns = terms.take(order, axis=1), columns.take(order, axis=1)
    lengths = np.linalg.norm(terms, axis=0)
    columns *= lengths
    gains = np.asarray(state.gains, np.float64)[: int(state.iteration)]
    return Factorisation(
        terms / lengths, columns, squared_norm(matrix) / 2 - gains, _converged(state)
    )


def padded(num_topics: int) -> int:
    return num_topics + -num_topics % LANES


def _best_start(
    problem: solver.Problem, num_topics: int, config: Config, anchors: Anchors, monitor: Monitor
) -> solver.State:
    random = np.random.default_rng(config.seed)
    rows, width = np.shape(problem.allowed)

    def named(terms: np.ndarray) -> np.ndarray:
        return anchored_start(terms, num_topics, anchors) if anchors else terms

    best = None
    if config.start == "nndsvd":
        size = min(width + starts.OVERSAMPLING, *problem.matrix.shape)
        probe = random.standard_normal((rows, size), np.float32)
        factors = monitor.run("start", _nndsvd, problem, probe)
        if anchors:
            factors = monitor.run("start", _from_terms, problem, named(np.asarray(factors.terms)))
        best = _solve(factors, problem, config, monitor)
    remaining = config.restarts - (best is not None)
    batch_size = max(1, _BATCH_ENTRIES // (problem.matrix.shape[1] * width))
    for first in range(0, remaining, batch_size):
        shape = (min(batch_size, remaining - first), rows, width)
        batch = np.stack([named(terms) for terms in random.random(shape, np.float32)])
        state = _solve_from(batch if len(batch) > 1 else batch[0], problem, config, monitor)
        if best is None or _final_gain(state) > _final_gain(best):
            best = state
    assert best is not None
    return best


def _solve_from(
    terms: np.ndarray, problem: solver.Problem, config: Config, monitor: Monitor
) -> solver.State:
    return _solve(monitor.run("start", _from_terms, problem, terms), problem, config, monitor)


def _solve(
    factors: solver.Factors, problem: solver.Problem, config: Config, monitor: Monitor
) -> solver.State:
    """Solve one start, or a batch of them, and return the state with the lowest loss."""
    batch = factors.terms.shape[:-2]
    state = solver.init(factors, config.max_iterations)
    for until in monitor.bar("Factorising", range(_CHUNK, config.max_iterations + _CHUNK, _CHUNK)):
        state = monitor.run("train", _advance, problem, state, float(config.tolerance), until)
        if _converged(state):
            break
    if not batch:
        return state
    states = [jax.tree.map(lambda x, i=i: np.asarray(x)[i], state) for i in range(*batch)]
    return max(states, key=_final_gain)


@jax.jit
def _nndsvd(problem: solver.Problem, probe: Array) -> solver.Factors:
    factors = starts.nndsvd(problem.matrix, probe, np.shape(problem.allowed)[1])
    used = jax.numpy.any(problem.allowed, axis=0)
    return solver.Factors(factors.terms * used, factors.columns * used)


@jax.jit
def _from_terms(problem: solver.Problem, terms: Array) -> solver.Factors:
    begin = functools.partial(starts.from_terms, problem.matrix)
    return (jax.vmap(begin) if terms.ndim == 3 else begin)(terms * problem.allowed)


@functools.partial(jax.jit, donate_argnames="state")
def _advance(
    problem: solver.Problem, state: solver.State, tolerance: Array, until: Array
) -> solver.State:
    advance = functools.partial(solver.solve, problem, tolerance=tolerance, until=until)
    return (jax.vmap(advance) if state.ahead.ndim == 3 else advance)(state)


def _converged(state: solver.State) -> bool:
    # On the host, as even a comparison of device arrays would be compiled.
    return bool(np.all(state._replace(calm=jax.device_get(state.calm)).converged))


def _final_gain(state: solver.State) -> float:
    return float(np.asarray(state.gains)[int(state.iteration) - 1])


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
    matrix: scipy.sparse.csr_array | np.ndarray,
    factors: solver.Factors,
    faulty: Bool[np.ndarray, "topic"],
    allowed: Bool[np.ndarray, "term width"],
) -> Float[np.ndarray, "term width"]:
    """Return W with each faulty topic moved to one of the terms that are explained worst."""
    terms, columns = np.array(factors.terms), np.asarray(factors.columns)
    fitted = terms * (terms @ (columns.T @ columns) - 2 * (matrix @ columns))
    residuals = (matrix * matrix).sum(axis=1) + fitted.sum(axis=1)
    for topic in np.flatnonzero(faulty):
        worst = np.where(allowed[:, topic], residuals, -np.inf).argmax()
        terms[:, topic] = terms[worst] = 0
        terms[worst, topic], residuals[worst] = 1, -np.inf
    return terms
