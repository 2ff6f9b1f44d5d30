"""Scores of topics and of document labels."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import scipy.sparse
from jaxtyping import Float


def pairwise_npmi(presence: scipy.sparse.sparray) -> Float[np.ndarray, "term term"]:
    """Return log(p(a, b) / p(a) p(b)) / -log p(a, b) for the columns of a documents x terms matrix.

    A pair that is never together scores -1, and one that is in every document 0.
    """
    present = (presence != 0).astype(np.float64)
    joint = (present.T @ present).toarray() / max(presence.shape[0], 1)
    alone = np.diag(joint)
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(joint / np.outer(alone, alone)) / -np.log(joint)
    return np.where(joint == 0, -1.0, np.where(joint == 1, 0.0, npmi))


def topic_npmi(
    presence: scipy.sparse.sparray, topics: Sequence[Sequence[int]]
) -> Float[np.ndarray, "topic"]:
    """Return each topic's mean NPMI over its pairs of distinct term ids, or -1 if it has none."""
    by_term = scipy.sparse.csc_array(presence)
    return np.array(
        [
            pairwise_npmi(by_term[:, list(terms)])[np.triu_indices(len(terms), 1)].mean()
            if len(terms) > 1
            else -1.0
            for terms in map(dict.fromkeys, topics)
        ]
    )


def diversity(topics: Sequence[Sequence[Hashable]]) -> float:
    """Return the share of all listed terms that are distinct."""
    listed = [term for terms in topics for term in terms]
    return len(set(listed)) / max(len(listed), 1)


def nmi(first: Sequence[Hashable], second: Sequence[Hashable]) -> float:
    """Return the mutual information of two labellings over the mean of their entropies."""
    a, b = (np.unique(np.asarray(labels), return_inverse=True)[1] for labels in (first, second))
    separate = _entropy(a) + _entropy(b)
    return 2 * (separate - _entropy(a * (b.max() + 1) + b)) / separate if separate else 1.0


def _entropy(labels: np.ndarray) -> float:
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return float(-(shares * np.log(shares)).sum())


def f1_scores(predicted: Sequence[Hashable], truth: Sequence[Hashable]) -> dict[str, float]:
    """Return micro-F1, which is accuracy, and macro-F1 over the classes in `truth`."""
    said, real = np.asarray(predicted), np.asarray(truth)
    per_class = [
        2 * np.sum((said == c) & (real == c)) / (np.sum(said == c) + np.sum(real == c))
        for c in np.unique(real)
    ]
    return {"micro_f1": float(np.mean(said == real)), "macro_f1": float(np.mean(per_class))}


def label_set_scores(given: Any, known: Any) -> dict[str, float]:
    """Score yes-or-no labels, as documents x categories tables of booleans, dense or sparse.

    `f1` is the mean over the categories that some document has. `count_error` is the sum of the
    categories' errors in number, over the sum of their true numbers.
    """
    said, real, right = given.sum(axis=0), known.sum(axis=0), (given * known).sum(axis=0)
    present = real > 0
    return {
        "f1": float(np.mean(2 * right[present] / (said + real)[present])) if present.any() else 0.0,
        "count_error": float(np.abs(said - real).sum() / max(real.sum(), 1)),
    }
