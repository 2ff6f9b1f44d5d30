"""Weigh the terms of documents by tf-idf. Matrices are documents x terms."""

import numpy as np
import scipy.sparse
from jaxtyping import Float, Int

from topic_core.arrays.vectors import unit_rows


def document_frequencies(counts: scipy.sparse.csr_array) -> Int[np.ndarray, "term"]:
    """Return how many documents hold each term."""
    return np.bincount(counts.indices, minlength=counts.shape[1])


def inverse_frequencies(
    frequencies: Int[np.ndarray, "term"], documents: int, smoothing: float
) -> Float[np.ndarray, "term"]:
    """Return log((n + 1) / (df + s)) + s. Smoothing keeps more weight on the commonest terms."""
    rarity = (documents + 1) / np.maximum(frequencies + smoothing, 1)
    return (np.log(rarity) + smoothing).astype(np.float32)


def damped(counts: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    """Return 1 + log(count)."""
    entries = (1 + np.log(counts.data), counts.indices, counts.indptr)
    return scipy.sparse.csr_array(entries, shape=counts.shape)


def tf_idf(
    counts: scipy.sparse.csr_array, idf: Float[np.ndarray, "term"]
) -> scipy.sparse.csr_array:
    """Return rows of (1 + log count) · idf, of unit length."""
    return unit_rows(damped(counts) @ scipy.sparse.diags_array(idf))
