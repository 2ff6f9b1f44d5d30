"""Large-margin nearest neighbours (Weinberger and Saul, 2009), for any labelled samples.

It learns an L under which |L(x_i - x_j)|^2 is small for neighbours of one label, and larger by a
margin of 1 for neighbours of another. L is a matrix, or a vector that stands for its diagonal.
"""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import scipy.sparse
from jaxtyping import Array, Float

from seanmf_jax.monitor import Monitor
from seanmf_jax.neighbours import Neighbours, Samples, find_neighbours
from topic_core.errors import InputError
from topic_core.settings import check_settings, setting
from topic_core.sparse import SparseMatrix, on_device


@dataclasses.dataclass(frozen=True)
class Config:
    diagonal: bool = setting(False, "Learn only a scale for each feature.")
    targets: int = setting(3, "Nearest samples of the same label to pull in.", minimum=1)
    impostors: int = setting(10, "Nearest samples of other labels to push out.", minimum=1)
    push_weight: float = setting(0.5, "The t of Eq. 3.", minimum=0, maximum=1)
    steps: int = setting(100, "Steps of the optimiser.", minimum=1)
    learning_rate: float = setting(0.02, "Adam's step size.", minimum=0)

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

    def transform(self, samples: Samples) -> Samples:
        """Return X L'. Sparse samples stay sparse under a diagonal L."""
        if self.metric.ndim == 1:
            return samples @ scipy.sparse.diags_array(self.metric)
        return samples @ self.metric.T


def prepare(samples: Samples, labels: Sequence[Any] | np.ndarray, config: Config) -> Problem:
    neighbours = find_neighbours(samples, np.asarray(labels), config.targets, config.impostors)
    if config.diagonal:
        rows = scipy.sparse.csr_array(samples)
        others = np.column_stack([np.arange(len(labels)), *neighbours])
        samples = scipy.sparse.vstack([rows * rows[column] for column in others.T])
    return Problem(on_device(samples), jax.device_put(neighbours), config.push_weight)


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
    metric: Array, state: optax.OptState, problem: Problem, optimiser: optax.GradientTransformation
) -> tuple[Array, optax.OptState, Float[Array, ""]]:
    """Return L and the optimiser's state after one step, and the loss before it."""
    value, gradient = jax.value_and_grad(loss)(metric, problem)
    updates, state = optimiser.update(gradient, state, metric)
    return optax.apply_updates(metric, updates), state, value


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
    with monitor.timer("metric"):
        problem = prepare(samples, labels, config)
    return Result(*map(np.asarray, monitor.run("metric", _training(config), problem)))


@functools.cache
def _training(config: Config) -> Any:
    optimiser = optax.adam(config.learning_rate)

    def train(problem: Problem) -> tuple[Array, Array]:
        def advance(carry: tuple[Array, optax.OptState], _: None) -> tuple[Any, Array]:
            metric, state, value = step(*carry, problem, optimiser)
            return (metric, state), value

        size = problem.features.shape[1]
        start = jnp.ones(size) if config.diagonal else jnp.eye(size)
        carry, losses = jax.lax.scan(advance, (start, optimiser.init(start)), length=config.steps)
        return carry[0], losses

    return jax.jit(train)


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
