"""Tell which category a passage resembles as a whole, from its vector."""

import numpy as np
import scipy.special
from jaxtyping import Float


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
