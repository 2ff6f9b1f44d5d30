"""Tell which category a passage resembles as a whole, from its vector."""

import numpy as np
import scipy.special
from jaxtyping import Float

from cate_jax.candidates import unit_rows


class Themes:
    """Linear discriminant analysis of the passage vectors, with one covariance for all classes."""

    def __init__(self, vectors: Float[np.ndarray, "passage dim"]) -> None:
        self.vectors = vectors - vectors.mean(0)
        covariance = self.vectors.T @ self.vectors / len(vectors)
        covariance[np.diag_indices_from(covariance)] += 0.1 * np.diag(covariance).mean() + 1e-9
        self.precision = np.linalg.inv(covariance)

    def logits(
        self, classes: Float[np.ndarray, "passage class"]
    ) -> Float[np.ndarray, "class passage"]:
        """Return log-likelihoods, up to a constant, given soft labels."""
        means = classes.T @ self.vectors / (classes.sum(0)[:, None] + 1)
        weights = means @ self.precision
        return weights @ self.vectors.T - 0.5 * (weights * means).sum(1, keepdims=True)

    def likeness(
        self, labels: Float[np.ndarray, "passage category"]
    ) -> Float[np.ndarray, "passage category"]:
        """Return each category's posterior, with the unlabelled passages as one more class."""
        logits = self.logits(np.column_stack([labels, 1 - labels.sum(1)]))
        return scipy.special.softmax(logits, axis=0)[:-1].T

    def settle(
        self,
        classes: Float[np.ndarray, "passage class"],
        rounds: int,
        sharpness: float = 1.0,
        leaning: Float[np.ndarray, "passage class"] | float = 0.0,
    ) -> Float[np.ndarray, "passage class"]:
        """Run expectation-maximisation from soft labels, and return the logits that it ends with.

        `leaning` is added to the logits whenever passages are shared out.
        """
        for _ in range(rounds):
            logits = self.logits(classes.astype(np.float32))
            classes = scipy.special.softmax(sharpness * (logits + np.transpose(leaning)), axis=0).T
        return logits.T


def spherical_clusters(
    vectors: Float[np.ndarray, "passage dim"],
    weights: Float[np.ndarray, "passage"],
    count: int,
    seed: int,
    rounds: int = 5,
) -> Float[np.ndarray, "passage cluster"]:
    """Run weighted k-means by cosine. Each passage has its weight in its cluster's column."""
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
