"""Large-margin nearest neighbours (Weinberger and Saul, 2009), for any labelled samples.

It learns an L under which |L(x_i - x_j)|^2 is small for neighbours of one label, and larger by a
margin of 1 for neighbours of another. L is a matrix, or a vector that stands for its diagonal.
"""

import dataclasses
import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse
from jaxtyping import Array, Float

from seanmf_jax.factorisation.sharding import dense_side
from seanmf_jax.matrices.building import Rows
from seanmf_jax.neighbours import Neighbours, find_neighbours
from topic_core.arrays.shapes import pad_to
from topic_core.arrays.sparse import SparseMatrix
from topic_core.errors import InputError
from topic_core.monitor import Monitor
from topic_core.settings import check_settings, setting

if TYPE_CHECKING:  # slow to import, and most fits learn no metric
    import optax


@dataclasses.dataclass(frozen=True)
class Config:
    diagonal: bool = setting(False, "Learn only a scale for each feature.")
    targets: int = setting(3, "Nearest samples of the same label to pull in.", minimum=1)
    impostors: int = setting(10, "Nearest samples of other labels to push out.", minimum=1)
    push_weight: float = setting(0.5, "The t of Eq. 3.", minimum=0, maximum=1)
    steps: int = setting(100, "Steps of the optimiser.", minimum=1)
    learning_rate: float = setting(0.02, "Adam's step size.", minimum=0)
    memory: float = setting(8.0, "Gigabytes that a full L may need.", minimum=0)

    def __post_init__(self) -> None:
        check_settings(self)


class Problem(NamedTuple):
    """The samples and their neighbourhoods, from `prepare`."""

    # For a full L, the samples. For a diagonal one, x_i * x_j for j = i, then each neighbour.
    features: SparseMatrix | Array
    neighbours: Neighbours
    push_weight: float


@dataclasses.dataclass(frozen=True, eq=False)
class Result:
    metric: Float[np.ndarray, "feature feature"] | Float[np.ndarray, "feature"]  # L
    losses: Float[np.ndarray, "step"]  # before each step

    def transform(self, samples: Rows) -> Rows:
        """Return X L'. Sparse samples stay sparse under a diagonal L."""
        if self.metric.ndim == 1:
            return samples @ scipy.sparse.diags_array(self.metric)
        return samples @ self.metric.T


def prepare(
    samples: Rows,
    labels: Sequence[Any] | np.ndarray,
    config: Config,
    shape: tuple[int, ...] | None = None,
) -> Problem:
    """Find the neighbours. Any further rows and columns of `shape` are zeros with none."""
    shape = shape or samples.shape
    found = find_neighbours(samples, np.asarray(labels), config.targets, config.impostors)
    neighbours = Neighbours(*(pad_to(own, (shape[0], own.shape[1]), -1) for own in found))
    if isinstance(samples, np.ndarray) and not config.diagonal:
        dense = jax.device_put(pad_to(samples, shape))
        return Problem(dense, jax.device_put(neighbours), config.push_weight)
    rows = scipy.sparse.csr_array(samples, copy=True)
    rows.resize(shape)
    if config.diagonal:
        others = np.column_stack([np.arange(shape[0]), *neighbours])
        rows = scipy.sparse.vstack([rows * rows[column] for column in others.T])
    return Problem(SparseMatrix.from_scipy(rows), jax.device_put(neighbours), config.push_weight)


def full_gigabytes(features: int) -> float:
    """Return the memory of a full L, its gradient, Adam's two moments and their updates."""
    return 7 * 4e-9 * features**2


def loss(metric: Float[Array, "..."], problem: Problem) -> Float[Array, ""]:
    """Return Eq. 3, (1 - t) pull + t push, as a mean over the target pairs (i, j).

    pull = d(i, j), and push = the mean over i's impostors k of max(0, 1 + d(i, j) - d(i, k)).
    Summed, as in the original, the push would grow with the number of impostors.
    """
    targets, impostors = problem.neighbours
    distances = _distances(metric, problem.features, jnp.hstack([targets, impostors]))
    near, far = jnp.split(distances, [targets.shape[1]], axis=1)
    hinge = jnp.maximum(1 + near[:, :, None] - far[:, None, :], 0)
    push = _mean(hinge, impostors[:, None, :] >= 0, axis=2)
    return _mean((1 - problem.push_weight) * near + problem.push_weight * push, targets >= 0)


def step(
    metric: Array, state: Any, problem: Problem, optimiser: "optax.GradientTransformation"
) -> tuple[Array, Any, Float[Array, ""]]:
    """Return L and the optimiser's state after one step, and the loss before it."""
    value, gradient = jax.value_and_grad(loss)(metric, problem)
    updates, state = optimiser.update(gradient, state, metric)
    return metric + updates, state, value


def fit(
    samples: Any,
    labels: Sequence[Any] | np.ndarray,
    config: Config | None = None,
    monitor: Monitor | None = None,
) -> Result:
    """Learn L from the identity with Adam. `samples` is dense or SciPy sparse, a row for each."""
    config, monitor = config or Config(), monitor or Monitor()
    convert = scipy.sparse.csr_array if scipy.sparse.issparse(samples) else np.asarray
    samples = convert(samples, dtype=np.float32)
    if samples.ndim != 2 or samples.shape[0] != len(labels) or not len(labels):
        raise InputError(
            f"LMNN needs a row of samples for each label, not shape {samples.shape} "
            f"for {len(labels)} labels."
        )
    if not np.isfinite(samples.sum()):
        raise InputError("The samples hold NaN or infinity. Remove or fill those entries.")
    size = samples.shape[1]
    if not config.diagonal and full_gigabytes(size) > config.memory:
        raise InputError(
            f"A full L for {size:,} features needs about {full_gigabytes(size):.3g} GB, and memory "
            f"is {config.memory:g}. Raise that, or set diagonal."
        )
    shape = tuple(map(dense_side, samples.shape))
    begin, advance = _training(config, shape[1])

    @functools.cache
    def problem() -> Problem:
        with monitor.timer("metric"):
            return prepare(samples, labels, config, shape)

    metric, losses = monitor.journal.loop(
        range(config.steps),
        begin=lambda: monitor.run("metric", begin),
        advance=lambda state, _: monitor.run("metric", advance, problem(), state),
        finish=lambda state: (np.asarray(state[0])[(slice(size),) * state[0].ndim], state[1]),
        place=jax.device_put,
    )
    return Result(metric, losses)


@functools.cache
def _training(config: Config, size: int) -> tuple[Any, Any]:
    """Return the jitted start and step of a list: L, the latest losses, and Adam's arrays."""
    import optax

    optimiser = optax.adam(config.learning_rate)

    def begin_metric() -> list[Array]:
        metric = jnp.ones(size) if config.diagonal else jnp.eye(size)
        return [metric, jnp.zeros(config.steps), *jax.tree.leaves(optimiser.init(metric))]

    def advance_metric(problem: Problem, state: list[Array]) -> list[Array]:
        metric, losses, *moments = state
        adam = jax.tree.unflatten(jax.tree.structure(optimiser.init(metric)), moments)
        metric, adam, value = step(metric, adam, problem, optimiser)
        return [metric, jnp.append(losses[1:], value), *jax.tree.leaves(adam)]

    return jax.jit(begin_metric), jax.jit(advance_metric, donate_argnames="state")


def _distances(metric: Array, features: SparseMatrix | Array, others: Array) -> Array:
    """Return the squared distance from each sample to each of its `others`."""
    if metric.ndim == 1:
        products = (features @ metric**2).reshape(-1, len(others)).T
        return products[:, :1] + products[others, 0] - 2 * products[:, 1:]
    mapped = features @ metric.T
    # One neighbour at a time, and again for the gradient, so that only one copy is ever held.
    to_column = jax.checkpoint(lambda column: jnp.sum((mapped - mapped[column]) ** 2, axis=1))
    return jax.lax.map(to_column, others.T).T


def _mean(values: Array, counted: Array | np.ndarray, axis: int | None = None) -> Array:
    return jnp.sum(values * counted, axis) / jnp.maximum(jnp.sum(counted, axis), 1)
