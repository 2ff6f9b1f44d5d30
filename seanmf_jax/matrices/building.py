"""SeaNMF's two inputs: A, terms x documents, and S, terms x terms. Both stay sparse."""

import dataclasses
import itertools
from typing import TypeAlias

import numpy as np
import scipy.sparse
from jaxtyping import Float

from seanmf_jax.config import Config
from topic_core.text.ragged import Bags

Rows: TypeAlias = scipy.sparse.csr_array | np.ndarray

# Unless alpha is given, |sqrt(alpha) S|^2 is this many times |A|^2. A fixed alpha would not do:
# A grows with the documents and S with the vocabulary.
_CONTEXT_RATIO = 1.5
# PMI is highest for rare terms that met once. This power of the count favours repeated evidence.
_EVIDENCE_POWER = 0.25
# Beyond this many pairs, those that met least are most of the time and memory, and are dropped.
_MOST_PAIRS = 2**24
_BLOCK_PAIRS = 2**23  # that are counted at once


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


def build_matrices(bags: Bags, config: Config) -> Matrices:
    document_term = term_frequencies(bags.counts(), config)
    term_weights = np.ones(bags.num_terms, np.float32)
    if config.weighting == "tfidf":
        spread = np.bincount(document_term.indices, minlength=bags.num_terms)
        # The 1 leaves a little weight to a term that is in every document.
        rarity = (1 + np.count_nonzero(bags.lengths)) / np.maximum(spread, 1)
        term_weights = np.log(rarity, dtype=np.float32)
    term_document = weigh_documents(document_term, term_weights, config).T.tocsr()
    if config.alpha == 0:
        return Matrices(document_term, term_weights, (term_document,), 0.0)

    windows = bags.windows(config.window).counts()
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
    if config.weighting == "counts":
        return counts
    damped = 1 + np.log(counts.data)
    return scipy.sparse.csr_array((damped, counts.indices, counts.indptr), shape=counts.shape)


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
    """Count for some terms at a time, so that the pairs to be left out are never all held."""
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
    # Symmetric, so its columns read as rows; converting sorts them in linear time.
    return scipy.sparse.vstack(blocks, format="csr").tocsc().T


def _at_least(counts: scipy.sparse.csr_array, least: int) -> scipy.sparse.csr_array:
    if least == 1:
        return counts
    counts.data[counts.data < least] = 0
    counts.eliminate_zeros()
    return counts.copy()  # which frees the space


def unit_rows(matrix: Rows) -> Rows:
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    return scipy.sparse.diags_array(1 / np.maximum(lengths, 1e-12)) @ matrix


def squared_norm(matrix: Rows) -> float:
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    return float(np.square(values).sum(dtype=np.float64))
