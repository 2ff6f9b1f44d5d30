"""Fit a linear model, on terms and meaning, to the labels of the corpus."""

from typing import NamedTuple

import numpy as np
import scipy.sparse
import scipy.special
from jaxtyping import Bool, Float

from cate_jax.labelling.features import Features, Meanings
from topic_core.arrays.rows import entry_rows
from topic_core.labelling import Labels, LabelSettings
from topic_core.labelling.linear_classifier import LinearModel, fit_linear_model
from topic_core.labelling.model import TERM_PRIOR

_DECIDING_TERMS = 3


class Classifier(NamedTuple):
    """A `LinearModel` of tf-idf and the encoder's vector. The last logit is `in_scope`'s."""

    idf: Float[np.ndarray, "vocab"]
    weights: Float[np.ndarray, "vocab category+1"]
    bias: Float[np.ndarray, "category+1"]
    meaning_weights: Float[np.ndarray, "meaning category+1"]  # no rows if it needs no encoder
    pulls: Float[np.ndarray, "vocab category"]  # towards a category, by a term's weight and meaning
    marks: Float[np.ndarray, "vocab category"]  # how far a term is peculiar to a category, 0 to 1
    is_mention: Bool[np.ndarray, "vocab category"]
    # What gives the encoder's cosine of a very short text with each name, both read as terms:
    # the names and what all terms share, or where texts are not encoded, each term's cosines.
    term_names: Float[np.ndarray, "meaning category"]
    term_centre: Float[np.ndarray, "meaning"]
    term_cosines: Float[np.ndarray, "vocab category"]

    def leanings(self, ids: np.ndarray) -> Float[np.ndarray, "id category"]:
        """Return how far each term pulls a document towards each category."""
        return self.pulls[ids] * self.idf[ids, None]


def fit_classifier(
    meanings: Meanings, word_vectors: np.ndarray, labels: Labels, settings: LabelSettings
) -> Classifier:
    features, vectors, shares = meanings.features, meanings.passages, labels.probabilities
    usable = features.usable
    terms, words = features.terms[:, usable], features.centred(word_vectors)[usable]
    # The penalty would cost a small category more than a large one.
    targets = shares * np.sqrt(shares.mean() / (shares.mean(0) + 1 / len(shares)))
    linear = fit_linear_model(
        terms, words, vectors, targets, labels.in_scope, settings.classifier_penalty
    )
    scales = np.array([*[settings.confidence_scale] * shares.shape[1], 1], np.float32)
    linear = LinearModel._make(part * scales for part in linear)
    weights, by_meaning = np.zeros((2, len(usable), len(linear.bias)), np.float32)
    weights[usable] = linear.weights
    # A term also acts through the encoder: by the mean logit of the passages that hold it.
    logits = (vectors - vectors.mean(0)) @ linear.meaning_weights
    by_meaning[usable] = terms.T @ logits / (terms.sum(0)[:, None] + 1)
    pulls = lift(weights + by_meaning)
    linear_part = (features.idf, weights, linear.bias, linear.meaning_weights, pulls)
    is_mention = features.is_mention.toarray() > 0
    return Classifier(*linear_part, _marks(features, labels), is_mention, *_as_terms(meanings))


def _marks(features: Features, labels: Labels) -> Float[np.ndarray, "vocab category"]:
    """Return the square of how far a term's passages are in a category, from chance up to all."""
    members = labels.probabilities * labels.in_scope[:, None]
    purity = features.counts.sign().T @ members / (features.frequencies[:, None] + TERM_PRIOR)
    chance = members.mean(0)
    lifts = np.maximum(purity - chance, 0) / (1.001 - chance)
    return (features.usable[:, None] * lifts**2).astype(np.float32)


def _as_terms(meanings: Meanings) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    nothing, vectors = np.zeros((0, len(meanings.categories)), np.float32), meanings.vectors
    if vectors is None or meanings.names is None or meanings.term_cosines is None:
        return nothing, nothing[:, 0], nothing
    if vectors.is_sampled:
        return nothing, nothing[:, 0], meanings.term_cosines
    return meanings.names.for_terms.T, vectors.term_centre, nothing


def lift(weights: np.ndarray) -> np.ndarray:
    """Return each category's weights less the mean one's. A lone category has `in_scope`'s."""
    logits = weights[:, :-1]
    return logits - logits.mean(1, keepdims=True) if logits.shape[1] > 1 else weights[:, -1:]


def deciding_terms(
    features: scipy.sparse.csr_array, pulls: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Return the terms that raise each label's logit most above the mean one, or -1."""
    rows = entry_rows(features)
    gains = features.data * pulls[features.indices, labels[rows]]
    starts = features.indptr[:-1][np.diff(features.indptr) > 0]
    terms = np.full((len(labels), _DECIDING_TERMS), -1)
    peak = np.zeros(len(labels), gains.dtype)
    for rank in range(_DECIDING_TERMS):
        peak[rows[starts]] = np.maximum.reduceat(gains, starts)
        top = np.flatnonzero((gains == peak[rows]) & (gains > 0))
        top = top[np.diff(rows[top], prepend=-1) > 0]
        terms[rows[top], rank] = features.indices[top]
        gains[top] = 0
    return terms
