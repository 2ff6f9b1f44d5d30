"""SeaNMF's two inputs: A, terms x documents, and S, terms x terms. Both stay sparse."""

import dataclasses
import itertools

import numpy as np
import scipy.sparse
from jaxtyping import Float

from seanmf_jax.config import Config
from topic_core.arrays.ragged import Ragged
from topic_core.arrays.vectors import Rows, squared_norm
from topic_core.text.tf_idf import damped, document_frequencies, inverse_frequencies, tf_idf

# Unless alpha is given, |sqrt(alpha) S|^2 is this many times |A|^2. A fixed alpha would not do:
# A grows with the documents and S with the vocabulary.
_CONTEXT_RATIO = 1.5
# PMI is highest for rare terms that met once. This power of the count favours repeated evidence.
_EVIDENCE_POWER = 0.25
# Beyond this many pairs, those that met least are most of the time and memory, and are dropped.
_MOST_PAIRS = 2**24
_BLOCK_PAIRS = 2**23  # co-occurrences counted in one block


@dataclasses.dataclass(frozen=True, eq=False)
class Matrices:
    document_term: scipy.sparse.csr_array  # counts, damped unless the weighting is `counts`
    term_weights: Float[np.ndarray, "term"]
    parts: tuple[Rows, ...]  # A and, unless alpha is 0, S; dense after a full L
    alpha: float

    @property
    def is_dense(self) -> bool:
        return isinstance(self.parts[0], np.ndarray)

    @property
    def shape(self) -> tuple[int, int]:
        return self.parts[0].shape[0], sum(part.shape[1] for part in self.parts)

    def stacked(self) -> Rows:
        """Return X = [A, sqrt(alpha) S]."""
        scaled = [self.parts[0], *(part * np.float32(self.alpha**0.5) for part in self.parts[1:])]
        return np.hstack(scaled) if self.is_dense else scipy.sparse.hstack(scaled, format="csr")


def build_matrices(bags: Ragged, config: Config) -> Matrices:
    counts = bags.document_term()
    document_term = term_frequencies(counts, config)
    term_weights = np.ones(bags.num_terms, np.float32)
    if config.weighting == "tfidf":
        frequencies, documents = document_frequencies(counts), np.count_nonzero(bags.lengths)
        term_weights = inverse_frequencies(frequencies, int(documents), smoothing=0)
    term_document = weigh_documents(counts, term_weights, config).T.tocsr()
    if config.alpha == 0:
        return Matrices(document_term, term_weights, (term_document,), 0.0)

    windows = bags.windows(config.window).document_term()
    if config.weighting == "tfidf":
        context = positive_pmi(windows.sign(), _EVIDENCE_POWER, _MOST_PAIRS)
    else:
        context = positive_pmi(windows)
    alpha = config.alpha
    if alpha is None:
        sizes = squared_norm(term_document), squared_norm(context)
        alpha = _CONTEXT_RATIO * sizes[0] / sizes[1] if sizes[1] else 0.0
    return Matrices(document_term, term_weights, (term_document, context), alpha)


def term_frequencies(counts: scipy.sparse.csr_array, config: Config) -> scipy.sparse.csr_array:
    """Return the documents x terms counts or, for tf-idf, 1 + log(count)."""
    return counts if config.weighting == "counts" else damped(counts)


def weigh_documents(
    counts: scipy.sparse.csr_array, term_weights: Float[np.ndarray, "term"], config: Config
) -> scipy.sparse.csr_array:
    """Return A', a row for each document."""
    return counts if config.weighting == "counts" else tf_idf(counts, term_weights)


def positive_pmi(
    window_term: scipy.sparse.csr_array, evidence_power: float = 0.0, most_pairs: float = np.inf
) -> scipy.sparse.csr_array:
    """Return max(0, log(n_ij n / n_i n_j)) * n_ij^power, for the co-occurrence counts n_ij.

    A term co-occurs with itself, and n_i and n are the sums of a row and of all counts.
    If there are over `most_pairs` pairs, those that met least often are left out.
    """
    pairs = _count_pairs(window_term, most_pairs)
    totals = np.maximum(window_term.T @ window_term.sum(axis=1, dtype=np.float64), 1e-9)
    share = (np.sqrt(totals.sum()) / totals).astype(np.float32)
    ratio = pairs.data * np.repeat(share, np.diff(pairs.indptr)) * share[pairs.indices]
    pairs.data = np.maximum(np.log(ratio), 0) * pairs.data ** np.float32(evidence_power)
    pairs.eliminate_zeros()
    return pairs


def _count_pairs(window_term: scipy.sparse.csr_array, most_pairs: float) -> scipy.sparse.csr_array:
    """Count co-occurrences a block of terms at a time, dropping rare pairs to bound memory."""
    by_term = window_term.T.tocsr()
    meetings = np.cumsum(by_term @ np.diff(window_term.indptr).astype(np.float64))
    cuts = np.searchsorted(meetings, np.arange(_BLOCK_PAIRS, meetings[-1], _BLOCK_PAIRS))
    blocks: list[scipy.sparse.csr_array] = []
    least = 1
    for first, last in itertools.pairwise(np.unique([0, *cuts, len(meetings)])):
        blocks.append(_at_least(by_term[first:last] @ window_term, least))
        while sum(block.nnz for block in blocks) > most_pairs:
            least += 1
            blocks = [_at_least(block, least) for block in blocks]
    # Converting to CSC sorts the indices in linear time. The matrix is symmetric, so transposing
    # that gives the same matrix as CSR.
    return scipy.sparse.vstack(blocks, format="csr").tocsc().T


def _at_least(counts: scipy.sparse.csr_array, least: int) -> scipy.sparse.csr_array:
    if least == 1:
        return counts
    counts.data[counts.data < least] = 0
    counts.eliminate_zeros()
    return counts.copy()  # the copy releases the memory of the dropped entries
