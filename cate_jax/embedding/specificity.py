"""The specificity κ that a trained model reports.

The κ that training learns is a noisy by-product of its last few steps, and rises with frequency.
So κ is estimated again from the finished vectors, in closed form.
"""

from typing import TypeVar

import numpy as np
import scipy.sparse
from jaxtyping import Array, Bool, Float, Int

from cate_jax.config import Config
from cate_jax.embedding.loss import Parameters
from topic_core import Corpus
from topic_core.arrays.vectors import unit_rows
from topic_core.text.passages import Passages

_Lengths = TypeVar("_Lengths", np.ndarray, Array)

_WINDOW = 3  # near words tell what kind of thing a term is; far ones only tell its theme
_OWN_WEIGHT = 0.03  # small, because a term's own fit varies far more than the mean of its peers'
_MOST_USES = 5_000_000
_LEAST_CAP = 200  # a term with fewer uses than this has too few contexts to spare any


def estimate_specificity(
    passages: Passages, parameters: Parameters, trained: Bool[np.ndarray, "vocab"], config: Config
) -> Float[np.ndarray, "vocab"]:
    """Return κ, which is positive for the `trained` terms and zero for the rest."""
    if not config.estimate_specificity:
        return np.exp(np.asarray(parameters.log_specificity)[: len(trained)]) * trained
    return from_contexts(passages, np.asarray(parameters.word_vectors)[: len(trained)], trained)


def with_new_terms(
    passages: Passages,
    word_vectors: Float[np.ndarray, "vocab dim"],
    specificity: Float[np.ndarray, "vocab"],
    new: Int[np.ndarray, "term"],
) -> Float[np.ndarray, "vocab"]:
    """Give terms that were not trained a κ from their own contexts, on the scale of the others'."""
    old, specificity = specificity > 0, specificity.copy()
    estimated = from_contexts(passages, word_vectors, old | np.isin(np.arange(len(old)), new))
    known, reported = np.log(estimated[old]), np.log(specificity[old])
    scale = reported.std() / (known.std() + 1e-9)
    specificity[new] = np.exp(reported.mean() + scale * (np.log(estimated[new]) - known.mean()))
    vocabulary = passages.corpus.vocabulary
    for term in new[vocabulary.counts[new] == 0]:  # it occurs only inside phrases
        phrases = vocabulary.contains[:, [term]].nonzero()[0]
        specificity[term] = np.average(
            specificity[phrases], weights=vocabulary.counts[phrases] + 1e-9
        )
    return specificity


def from_contexts(
    passages: Passages,
    word_vectors: Float[np.ndarray, "vocab dim"],
    trained: Bool[np.ndarray, "vocab"],
) -> Float[np.ndarray, "vocab"]:
    shares = _sampled_shares(passages.corpus.vocabulary.counts * trained)
    contexts = _count_around(passages, trained, _WINDOW, shares)
    concentration = np.log(context_concentration(contexts, word_vectors))
    # A handful of contexts always looks concentrated. Judged by its own contexts, a rare general
    # word ("artefact") seems narrower than a common specific one ("car"). Averaging over the terms
    # that are used in the same way corrects that.
    pooled = _OWN_WEIGHT * concentration + (1 - _OWN_WEIGHT) * mean_over_peers(
        contexts, concentration
    )
    return (np.exp(pooled) * trained).astype(np.float32)


def vmf_concentration(mean_length: _Lengths, dimension: int) -> _Lengths:
    """κ ≈ R (p - R²) / (1 - R²), for unit vectors in p dimensions whose mean has length R.

    This is Banerjee's approximation to the maximum-likelihood κ of a von Mises-Fisher distribution.
    """
    return mean_length * (dimension - mean_length**2) / (1 - mean_length**2)


def count_contexts(
    corpus: Corpus, terms: Bool[np.ndarray, "vocab"], window: int
) -> scipy.sparse.csr_array:
    """Count how often two of `terms` are within `window` places of each other in a document.

    Other tokens take up places too. The matrix is symmetric.
    """
    return _count_around(Passages.whole(corpus), terms, window, terms.astype(np.float32))


def _count_around(
    passages: Passages,
    terms: Bool[np.ndarray, "vocab"],
    window: int,
    shares: Float[np.ndarray, "vocab"],
) -> scipy.sparse.csr_array:
    """Count in each term's row the contexts of a random share of its uses."""

    def pairs_in(part: Corpus) -> Int[np.ndarray, "2 pair"]:
        tokens, used = part.tokens, np.pad(terms[part.tokens], (0, window))
        documents = np.pad(part.token_documents(), (0, window))
        lots = np.random.default_rng(tokens[:100]).random(len(tokens), np.float32)
        centres, pairs = np.flatnonzero(lots < shares[tokens]), []
        for distance in (*range(-window, 0), *range(1, window + 1)):
            near = centres + distance  # past either end lies the padding
            paired = centres[used[near] & (documents[near] == documents[centres])]
            pairs.append(np.stack([tokens[paired], tokens[paired + distance]]))
        return np.hstack(pairs)

    rows, columns = np.hstack(list(passages.map(pairs_in)))
    entries = (np.ones(len(rows), np.float32), (rows, columns))
    return scipy.sparse.csr_array(entries, shape=(len(terms), len(terms)))


def _sampled_shares(counts: np.ndarray) -> Float[np.ndarray, "vocab"]:
    """Cap the uses of the commonest terms to leave about `_MOST_USES`. Rare ones keep all."""
    ordered = np.sort(counts)
    totals = np.cumsum(ordered) + ordered * np.arange(len(ordered))[::-1]
    cap = max(ordered[totals <= _MOST_USES].max(initial=0), _LEAST_CAP)
    return np.minimum(cap / np.maximum(counts, 1), counts > 0).astype(np.float32)


def context_concentration(
    contexts: scipy.sparse.csr_array, word_vectors: Float[np.ndarray, "vocab dim"]
) -> Float[np.ndarray, "vocab"]:
    """Return the κ of a vMF distribution fitted to the vectors of each term's context words.

    The direction that all words share is removed first, or it would pass for concentration. A term
    that has no context gets the median.
    """
    totals = contexts.sum(1)
    if not totals.any():
        return np.ones(len(totals), np.float32)
    directions = unit_rows(word_vectors - contexts.sum(0) @ word_vectors / totals.sum())
    # One more context, of length zero, keeps κ finite where all of a term's contexts are the same.
    mean_length = np.linalg.norm(contexts @ directions, axis=1) / (totals + 1)
    kappa = vmf_concentration(np.clip(mean_length, 1e-3, 0.999), word_vectors.shape[1])
    return np.where(totals > 0, kappa, np.median(kappa[totals > 0]))


def mean_over_peers(
    contexts: scipy.sparse.csr_array, values: Float[np.ndarray, "vocab"]
) -> Float[np.ndarray, "vocab"]:
    """Average `values` over the terms that share each term's contexts: P P v, for a random walk P.

    Steps are weighted by the square root of the count, so that one set phrase cannot dominate. A
    term that has no context keeps its value.
    """
    steps = contexts.sqrt()
    totals = steps.sum(1)
    for _ in range(2):
        values = np.where(totals > 0, steps @ values / np.maximum(totals, 1), values)
    return values
