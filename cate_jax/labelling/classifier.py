"""Label documents with a linear model on their terms and their meaning."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse
import scipy.special
from jaxtyping import Float

from cate_jax.labelling.features import Meanings, term_counts
from topic_core import Corpus
from topic_core.arrays.rows import entry_rows
from topic_core.arrays.threads import in_parallel
from topic_core.labelling import Labels, LabelSettings
from topic_core.labelling.documents import Labelling
from topic_core.labelling.linear_classifier import LinearModel, fit_linear_model
from topic_core.text.tf_idf import tf_idf

_DECIDING_TERMS = 3
_PART_TOKENS = 2**19


class Classifier(NamedTuple):
    """A `LinearModel` of tf-idf and the encoder's vector. The last logit is `in_scope`'s."""

    idf: Float[np.ndarray, "vocab"]
    weights: Float[np.ndarray, "vocab category+1"]
    bias: Float[np.ndarray, "category+1"]
    meaning_weights: Float[np.ndarray, "meaning category+1"]  # no rows if it needs no encoder
    pulls: Float[np.ndarray, "vocab category"]  # towards a category, by a term's weight and meaning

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
    return Classifier(features.idf, weights, linear.bias, linear.meaning_weights, pulls)


def label_documents(
    classifier: Classifier,
    corpus: Corpus,
    vectors: Float[np.ndarray, "document meaning"] | None,
    names: Sequence[str],
    rows: np.ndarray | None = None,
) -> Labelling:
    """Label all the documents, or these `rows`. `vectors` are the encoder's, if they are needed."""
    rows = np.arange(len(corpus)) if rows is None else rows

    def inputs() -> Iterator[tuple[Corpus, np.ndarray]]:
        done = 0
        for part in corpus.parts(_PART_TOKENS, rows):
            chosen, done = rows[done : done + len(part)], done + len(part)
            yield part, np.zeros((len(part), 0)) if vectors is None else vectors[chosen]

    return Labelling.joined(
        list(in_parallel(lambda part: _label(classifier, names, *part), inputs()))
    )


def _label(
    classifier: Classifier, names: Sequence[str], corpus: Corpus, vectors: np.ndarray
) -> Labelling:
    features = tf_idf(term_counts(corpus), classifier.idf)
    logits = features @ classifier.weights + classifier.bias
    # In float64, or a text's result would depend on the size of its batch.
    logits += vectors.astype(float) @ classifier.meaning_weights
    best, has_words = logits[:, :-1].argmax(1), corpus.words.lengths > 0
    known = (np.diff(features.indptr) > 0) | (vectors.any(1) & has_words)
    # With nothing known the label is only the commonest one, and no likelier than chance.
    shares = scipy.special.softmax(logits[:, :-1] * known[:, None], axis=1) * has_words[:, None]
    spelled = corpus.vocabulary.terms
    deciding = _deciding_terms(features, classifier.pulls, best).tolist()
    return Labelling(
        names=names,
        topic=np.where(has_words, best, -1),
        confidence=shares.max(1),
        in_scope=scipy.special.expit(logits[:, -1]) * known,
        terms=[[spelled[term] for term in row if term >= 0] for row in deciding],
        weights=shares,
    )


def lift(weights: np.ndarray) -> np.ndarray:
    """Return each category's weights less the mean one's. A lone category has `in_scope`'s."""
    logits = weights[:, :-1]
    return logits - logits.mean(1, keepdims=True) if logits.shape[1] > 1 else weights[:, -1:]


def _deciding_terms(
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
