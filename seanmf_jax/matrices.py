"""SeaNMF's two inputs: A, terms x documents, and S, terms x terms. Both stay sparse."""

import dataclasses
from typing import TypeVar

import numpy as np
import scipy.sparse
from jaxtyping import Float

from seanmf_jax.bags import Bags
from seanmf_jax.config import Config

Rows = TypeVar("Rows", scipy.sparse.csr_array, np.ndarray)

# Unless alpha is given, |sqrt(alpha) S|^2 is this many times |A|^2. A fixed alpha would not do:
# A grows with the documents and S with the vocabulary.
_CONTEXT_RATIO = 1.5
# PMI is highest for rare terms that met once. This power of the count favours repeated evidence.
_EVIDENCE_POWER = 0.25
# Beyond this many pairs, those that met once are most of the time and memory, and are dropped.
_MOST_PAIRS = 2**24


@dataclasses.dataclass(frozen=True, eq=False)
class Matrices:
    document_term: scipy.sparse.csr_array  # counts, damped unless the weighting is `counts`
    term_weights: Float[np.ndarray, "term"]
    term_document: scipy.sparse.csr_array  # A
    term_context: scipy.sparse.csr_array  # S; it has no columns when alpha is 0
    alpha: float

    def stacked(self) -> scipy.sparse.csr_array:
        """Return X = [A, sqrt(alpha) S]."""
        context = self.term_context * np.float32(self.alpha**0.5)
        return scipy.sparse.hstack([self.term_document, context], format="csr")


def build_matrices(bags: Bags, config: Config) -> Matrices:
    document_term = term_frequencies(bags, config)
    term_weights = np.ones(bags.num_terms, np.float32)
    if config.weighting == "tfidf":
        spread = np.bincount(document_term.indices, minlength=bags.num_terms)
        # The 1 leaves a little weight to a term that is in every document.
        rarity = (1 + np.count_nonzero(bags.lengths)) / np.maximum(spread, 1)
        term_weights = np.log(rarity, dtype=np.float32)
    term_document = weigh_documents(document_term, term_weights, config).T.tocsr()

    context = scipy.sparse.csr_array((bags.num_terms, 0), dtype=np.float32)
    if config.alpha != 0:
        windows = bags.windows(config.window).counts()
        if config.weighting == "tfidf":
            context = positive_pmi(windows.sign(), _EVIDENCE_POWER, _MOST_PAIRS)
        else:
            context = positive_pmi(windows)
    alpha = config.alpha
    if alpha is None:
        sizes = squared_norm(term_document), squared_norm(context)
        alpha = _CONTEXT_RATIO * sizes[0] / sizes[1] if sizes[1] else 0.0
    return Matrices(document_term, term_weights, term_document, context, alpha)


def term_frequencies(bags: Bags, config: Config) -> scipy.sparse.csr_array:
    """Return documents x terms counts; for tf-idf, 1 + log(count)."""
    counts = bags.counts()
    if config.weighting == "tfidf":
        counts.data = 1 + np.log(counts.data)
    return counts


def weigh_documents(
    document_term: scipy.sparse.csr_array, term_weights: Float[np.ndarray, "term"], config: Config
) -> scipy.sparse.csr_array:
    """Return A', a row for each document."""
    if config.weighting == "counts":
        return document_term
    return unit_rows(document_term @ scipy.sparse.diags_array(term_weights))


def positive_pmi(
    window_term: scipy.sparse.csr_array, evidence_power: float = 0.0, most_pairs: float = np.inf
) -> scipy.sparse.csr_array:
    """Return max(0, log(n_ij n / n_i n_j)) * n_ij^power, for the co-occurrence counts n_ij.

    A term co-occurs with itself, and n_i and n are the sums of a row and of all counts.
    If there are over `most_pairs` pairs, those that met once are left out.
    """
    pairs = window_term.T.tocsr() @ window_term
    totals = np.maximum(window_term.T @ window_term.sum(axis=1, dtype=np.float64), 1e-9)
    if pairs.nnz > most_pairs:
        pairs.data[pairs.data == 1] = 0
        pairs.eliminate_zeros()
    # Symmetric, so its columns read as rows; converting sorts them in linear time.
    pairs = pairs.tocsc().T
    share = (np.sqrt(totals.sum()) / totals).astype(np.float32)
    ratio = pairs.data * np.repeat(share, np.diff(pairs.indptr)) * share[pairs.indices]
    pairs.data = np.maximum(np.log(ratio), 0) * pairs.data ** np.float32(evidence_power)
    pairs.eliminate_zeros()
    return pairs


def unit_rows(matrix: Rows) -> Rows:
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    return scipy.sparse.diags_array(1 / np.maximum(lengths, 1e-12)) @ matrix


def squared_norm(matrix: scipy.sparse.csr_array | np.ndarray) -> float:
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    return float(np.square(values).sum(dtype=np.float64))
