"""Documents as weighted terms."""

import numpy as np
import scipy.sparse
from jaxtyping import Float

from topic_core import Corpus

# A text names its subject early. Its first term counts twice, and the extra fades from there.
_LEAD_TOKENS = 25


def weighted_counts(corpus: Corpus) -> scipy.sparse.csr_array:
    """Return documents x terms counts in which early terms weigh more."""
    offsets = corpus.offsets.astype(np.int32)
    places = np.arange(offsets[-1], dtype=np.int32) - np.repeat(offsets[:-1], corpus.lengths)
    weights = 1 + np.exp(places.astype(np.float32) / -_LEAD_TOKENS)
    entries = (weights, corpus.tokens, offsets)
    return scipy.sparse.csr_array(entries, shape=(len(corpus), len(corpus.vocabulary)))


def term_counts(corpus: Corpus) -> scipy.sparse.csr_array:
    """Return `weighted_counts` in which a phrase counts for the terms inside it too."""
    return weighted_counts(corpus) @ corpus.vocabulary.contains


def tf_idf(
    counts: scipy.sparse.csr_array, idf: Float[np.ndarray, "vocab"]
) -> scipy.sparse.csr_array:
    """Return rows of (1 + log count) · idf, of unit length."""
    features = counts.copy()
    features.data = (1 + np.log(counts.data)) * idf[counts.indices]
    features.eliminate_zeros()
    squares = scipy.sparse.csr_array(
        (features.data**2, features.indices, features.indptr), counts.shape
    )
    lengths = np.sqrt(squares @ np.ones(counts.shape[1], np.float32))
    features.data /= np.repeat(lengths, np.diff(features.indptr))
    return features


def entry_rows(matrix: scipy.sparse.csr_array) -> np.ndarray:
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
