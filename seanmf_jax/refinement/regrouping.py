"""Merge narrow topics into fewer, broader ones.

Least squares would sooner give tennis and baseball a topic each than give one to health, because
tight groups of terms hold more of |X|^2. Fitting extra topics and merging them by mutual
information avoids that bias.
"""

import numpy as np
from jaxtyping import Float


def merge_topics(
    pairs: Float[np.ndarray, "fine fine"], num_topics: int, fixed: int = 0
) -> Float[np.ndarray, "fine topic"]:
    """Return the 0/1 matrix of groups. The first `fixed` topics are left alone, and in place.

    Each step joins the two topics whose union keeps most of the mutual information of `pairs`.
    """
    joint = np.array(pairs, np.float64)
    groups = np.eye(len(joint), dtype=np.float32)
    # by_rows[a, b] is the change in the sum of x log x when rows a and b are added together.
    by_rows = np.array([_joining(row, joint).sum(axis=1) for row in joint])
    while len(joint) > num_topics:
        diagonal, totals = np.diag(joint), joint.sum(axis=1)
        left, right = _joining(diagonal[:, None], joint), _joining(diagonal, joint)
        corner = left + right + _joining(diagonal[:, None] + joint, diagonal + joint)
        change = 2 * (by_rows - left - right) + corner - 2 * _joining(totals[:, None], totals)
        change[np.tril_indices(len(joint))] = change[:fixed] = -np.inf
        kept, gone = np.unravel_index(change.argmax(), change.shape)

        columns = joint[:, kept], joint[:, gone], joint[:, kept] + joint[:, gone]
        for sign, column in zip((-1, -1, 1), columns, strict=True):
            by_rows += sign * _joining(column[:, None], column)
        for matrix in (groups, joint, joint.T):
            matrix[:, kept] += matrix[:, gone]
            matrix[:, gone] = 0
        by_rows[kept] = by_rows[:, kept] = _joining(joint[kept], joint).sum(axis=1)
        rest = np.arange(len(joint)) != gone
        groups, joint, by_rows = groups[:, rest], joint[rest][:, rest], by_rows[rest][:, rest]
    return groups


def _joining(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return f(x + y) - f(x) - f(y), for f(x) = x log x."""

    def f(values: np.ndarray) -> np.ndarray:
        return values * np.log(np.maximum(values, 1e-300))

    return f(first + second) - f(first) - f(second)
