"""Rows of vectors on the host, where a new shape costs no compilation."""

from typing import TypeAlias

import numpy as np
import scipy.sparse
from jaxtyping import Float, Int

Rows: TypeAlias = scipy.sparse.csr_array | np.ndarray

_NOISE = 0.1  # of the mean variance, added to that of each principal component


def unit_rows(rows: Rows) -> Rows:
    """Scale each row, of a dense or a SciPy sparse array, to length 1. A row of zeros stays so."""
    if scipy.sparse.issparse(rows):
        lengths = np.sqrt((rows * rows).sum(axis=1))
        return scipy.sparse.diags_array(1 / np.maximum(lengths, 1e-15)) @ rows
    lengths = np.sqrt(np.einsum("...d,...d->...", rows, rows))[..., None]
    return (rows / np.maximum(lengths, 1e-15)).astype(np.float32)


def squared_norm(matrix: Rows) -> float:
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    return float(np.square(values).sum(dtype=np.float64))


def principal_axes(
    rows: Float[np.ndarray, "row dim"], count: int
) -> Float[np.ndarray, "dim count"]:
    """Return the top `count` principal axes of the rows, without centring, strongest first."""
    return np.linalg.eigh(rows.T @ rows)[1][:, ::-1][:, :count]


def resized(rows: Float[np.ndarray, "row dim"], width: int) -> Float[np.ndarray, "row width"]:
    """Return unit rows. Longer ones are reduced to principal axes, and shorter ones padded."""
    if rows.shape[1] > width:
        rows = rows @ principal_axes(rows, width)
    return np.pad(unit_rows(rows), ((0, 0), (0, width - rows.shape[1])))


def whitened(rows: Float[np.ndarray, "row dim"], count: int) -> Float[np.ndarray, "row count"]:
    """Return the first principal components, each with a variance a little under 1."""
    centred = rows - rows.mean(0)
    components = centred @ principal_axes(centred, count)
    variances = components.var(0)
    return (components / np.sqrt(variances + _NOISE * variances.mean() + 1e-12)).astype(np.float32)


def spherical_clusters(
    vectors: Float[np.ndarray, "row dim"],
    weights: Float[np.ndarray, "row"],
    count: int,
    seed: int,
    rounds: int = 5,
) -> Float[np.ndarray, "row cluster"]:
    """Run weighted k-means by cosine. Each row has its weight in its cluster's column."""
    odds = weights.astype(float) + 1e-9
    starts = np.random.default_rng(seed).choice(
        len(vectors), min(count, len(vectors)), replace=False, p=odds / odds.sum()
    )
    centres = vectors[starts]
    for _ in range(rounds):
        nearest = (vectors @ unit_rows(centres).T).argmax(1)
        members = np.eye(len(centres), dtype=np.float32)[nearest] * weights[:, None]
        centres = members.T @ vectors
    return members


def leading(weights: Float[np.ndarray, "row topic"]) -> Int[np.ndarray, "row"]:
    """Return the topic with the most weight in each row, or -1 where none has any."""
    return np.where(weights.any(axis=1), weights.argmax(axis=1), -1)
