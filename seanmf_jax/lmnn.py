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
from jaxtyping import Array, Float, Int

from topic_core.arrays.shapes import dense_side, pad_to
from topic_core.arrays.sparse import SparseMatrix
from topic_core.arrays.vectors import Rows
from topic_core.errors import InputError
from topic_core.forks import require_working_jax
from topic_core.settings import check_settings, setting

_BLOCK_ENTRIES = 2**22


class Neighbours(NamedTuple):
    """Each sample's nearest others; -1 where a label has too few to fill the row."""

    targets: Int[np.ndarray, "sample target"]  # with the same label
    impostors: Int[np.ndarray, "sample impostor"]  # with another label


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

    # For a full L, the samples. For a diagonal L, stacked blocks of the elementwise products x_i *
    # x_j: first with j = i, then with j as each neighbour of i in turn.
    features: SparseMatrix | Array
    neighbours: Neighbours
    push_weight: float


@dataclasses.dataclass(frozen=True, eq=False)
class Result:
    metric: Float[np.ndarray, "feature feature"] | Float[np.ndarray, "feature"]  # L
    losses: Float[np.ndarray, "step"]  # before each step

    def transform(self, samples: Any) -> Any:
        """Return X L'. A DataFrame keeps its index, and under a diagonal L sparse stays sparse."""
        metric = scipy.sparse.diags_array(self.metric) if self.metric.ndim == 1 else self.metric.T
        if hasattr(samples, "iloc"):
            return type(samples)(_as_rows(samples) @ metric, samples.index, samples.columns)
        return samples @ metric


def prepare(
    samples: Rows,
    labels: Sequence[Any] | np.ndarray,
    config: Config,
    shape: tuple[int, ...] | None = None,
) -> Problem:
    """Find the neighbours, and pad the samples with zeros to `shape`. Padding has no neighbours."""
    samples = _as_rows(samples)
    shape = shape or samples.shape
    nearest = find_neighbours(samples, _as_codes(labels), config.targets, config.impostors)
    neighbours = Neighbours(*(pad_to(table, (shape[0], table.shape[1]), -1) for table in nearest))
    if isinstance(samples, np.ndarray) and not config.diagonal:
        dense = jax.device_put(pad_to(samples, shape))
        return Problem(dense, jax.device_put(neighbours), config.push_weight)
    rows = scipy.sparse.csr_array(samples, copy=True)
    rows.resize(shape)
    if config.diagonal:
        others = np.column_stack([np.arange(shape[0]), *neighbours])
        rows = scipy.sparse.vstack([rows * rows[column] for column in others.T])
    return Problem(SparseMatrix.from_scipy(rows), jax.device_put(neighbours), config.push_weight)


def find_neighbours(
    samples: Rows, labels: Int[np.ndarray, "sample"], targets: int, impostors: int
) -> Neighbours:
    """Find the fixed neighbourhoods, in memory that is linear in the number of samples."""
    count = samples.shape[0]
    squares = (samples * samples).sum(axis=1)
    transposed = samples.T if isinstance(samples, np.ndarray) else samples.T.tocsr()
    size = max(1, _BLOCK_ENTRIES // count)
    blocks = []
    for first in range(0, count, size):
        rows = np.arange(first, min(first + size, count))
        products = samples[rows] @ transposed
        # Each row's own squared length is left out, as it does not change the order.
        distances = squares - 2 * (
            products if isinstance(products, np.ndarray) else products.toarray()
        )
        distances[rows - first, rows] = np.inf
        same = labels[rows, None] == labels
        blocks.append(
            (
                _nearest(np.where(same, distances, np.inf), targets),
                _nearest(np.where(same, np.inf, distances), impostors),
            )
        )
    return Neighbours(*map(np.concatenate, zip(*blocks, strict=True)))


def _nearest(distances: Float[np.ndarray, "row sample"], count: int) -> Int[np.ndarray, "row near"]:
    count = min(count, distances.shape[1])
    nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
    exists = np.isfinite(np.take_along_axis(distances, nearest, axis=1))
    return np.where(exists, nearest, -1).astype(np.int32)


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
    metric: Array, state: Any, problem: Problem, optimiser: optax.GradientTransformation
) -> tuple[Array, Any, Float[Array, ""]]:
    """Return L and the optimiser's state after one step, and the loss before it."""
    value, gradient = jax.value_and_grad(loss)(metric, problem)
    updates, state = optimiser.update(gradient, state, metric)
    return metric + updates, state, value


def fit(
    samples: Any,
    labels: Any,
    config: Config | None = None,
) -> Result:
    """Learn L from the identity with Adam.

    `samples` is an array, a DataFrame or SciPy sparse, with a row for each of the `labels`.
    """
    require_working_jax()
    config, samples, labels = config or Config(), _as_rows(samples), _as_codes(labels)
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
    problem = prepare(samples, labels, config, shape)
    metric, losses = train(problem, config.learning_rate, shape[1], config.diagonal, config.steps)
    return Result(np.asarray(metric)[(slice(size),) * metric.ndim], np.asarray(losses))


@functools.partial(jax.jit, static_argnames=("features", "diagonal", "steps"))
def train(
    problem: Problem,
    learning_rate: Float[Array, ""] | float,
    features: int,
    diagonal: bool,
    steps: int,
) -> tuple[Array, Float[Array, "step"]]:
    """Take Adam's steps from the identity, and return L and the loss before each step."""
    optimiser = optax.adam(learning_rate)

    def advance(carry: tuple[Array, Any], _: None) -> tuple[tuple[Array, Any], Array]:
        metric, state, value = step(*carry, problem, optimiser)
        return (metric, state), value

    start = jnp.ones(features, jnp.float32) if diagonal else jnp.eye(features, dtype=jnp.float32)
    (metric, _), losses = jax.lax.scan(advance, (start, optimiser.init(start)), length=steps)
    return metric, losses


def _as_rows(samples: Any) -> Rows:
    convert = scipy.sparse.csr_array if scipy.sparse.issparse(samples) else np.asarray
    try:
        return convert(samples, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"The samples must all be numbers ({error}).") from error


def _as_codes(labels: Any) -> Int[np.ndarray, "sample"]:
    """Number the labels, which may come as a column of a table."""
    column = np.asarray(labels)
    if column.shape[1:] not in ((), (1,)) or not column.ndim:
        raise InputError(f"LMNN needs one label for each sample, not the shape {column.shape}.")
    return np.unique(column.ravel().astype(str), return_inverse=True)[1]


def _distances(metric: Array, features: SparseMatrix | Array, others: Array) -> Array:
    """Return the squared distance from each sample to each of its `others`."""
    if metric.ndim == 1:
        products = (features @ metric**2).reshape(-1, len(others)).T
        return products[:, :1] + products[others, 0] - 2 * products[:, 1:]
    mapped = features @ metric.T
    # Take one neighbour at a time, and recompute it in the backward pass, so that only one array of
    # differences is in memory at once.
    to_column = jax.checkpoint(lambda column: jnp.sum((mapped - mapped[column]) ** 2, axis=1))
    return jax.lax.map(to_column, others.T).T


def _mean(values: Array, counted: Array | np.ndarray, axis: int | None = None) -> Array:
    return jnp.sum(values * counted, axis) / jnp.maximum(jnp.sum(counted, axis), 1)
