"""What the classifier makes of documents: each category's chance, from one text at a time."""

import functools
from collections.abc import Iterator

import numpy as np
import scipy.sparse
from jaxtyping import Float, Int
from scipy.special import expit, softmax

from cate_jax.embedding.space import Space
from cate_jax.labelling.classifier import Classifier
from cate_jax.labelling.features import early_weighted, term_counts
from topic_core.arrays.vectors import unit_rows
from topic_core.labelling.deciding import FURTHER, Decision, fit_thresholds, threshold_rows
from topic_core.labelling.reading import Reading, read_in_parts
from topic_core.labelling.substance import content_words, is_foreign
from topic_core.text.corpus import Corpus
from topic_core.text.tf_idf import tf_idf

# The logit that a text has a category beside its nearest: a bias, and the weights of a mention and
# of the category's share of the text's marks. They were fitted like those of the scope.
_FURTHER = (-3.56, 3.67, 7.68)
_NO_MARKS = 0.2  # is added to a text's marks, so that faint ones give no category a large share
# The corpus cannot place a text of so few content words, as its neighbours are as bare as it is.
# It has a category only as far as the encoder puts it near the name.
_SHORT_WORDS, _SHORT_COSINE, _SHORT_WIDTH = 1, 0.15, 0.03
_SHORT_LENGTH = 5  # words of any kind


def read_texts(
    classifier: Classifier, corpus: Corpus, vectors: Float[np.ndarray, "document meaning"]
) -> Reading:
    """`vectors` are the encoder's, or have no width where the classifier needs none."""
    counts = term_counts(corpus)
    terms = tf_idf(counts, classifier.idf)
    logits = terms @ classifier.weights + classifier.bias
    # In float64, or a text's result would depend on the size of its batch.
    logits += vectors.astype(float) @ classifier.meaning_weights
    content = content_words(corpus)
    known = (np.diff(terms.indptr) > 0) | (vectors.any(1) & (content > 0))
    shares = softmax(logits[:, :-1], axis=1) * known[:, None]

    mentions = early_weighted(corpus) @ classifier.is_mention
    mentioned, marks = mentions / (mentions + 1), counts.sign() @ classifier.marks
    mark_shares = marks / (marks.sum(1, keepdims=True) + _NO_MARKS)
    bias, by_mention, by_marks = _FURTHER
    further = expit(bias + by_mention * mentioned + by_marks * mark_shares) - expit(bias)

    in_scope = expit(logits[:, -1]) * known * ~is_foreign(corpus)
    short = (content <= _SHORT_WORDS) & (corpus.words.lengths <= _SHORT_LENGTH) & ~mentions.any(1)
    in_scope[short] *= _nearness_of_short(classifier, terms[short], vectors[short], shares[short])
    chances = np.maximum(shares, further) * in_scope[:, None]
    # No other category is likelier than the nearest.
    chances[np.arange(len(shares)), shares.argmax(1)] = chances.max(1) * (1 + 1e-6)
    return Reading(
        chances.clip(max=1), shares, in_scope, mentioned, terms, vectors, corpus.words.lengths > 0
    )


def _nearness_of_short(
    classifier: Classifier, terms: scipy.sparse.csr_array, vectors: np.ndarray, shares: np.ndarray
) -> Float[np.ndarray, "document"] | float:
    if len(classifier.term_names):
        cosines = unit_rows(vectors - classifier.term_centre).astype(float) @ classifier.term_names
    elif len(classifier.term_cosines):
        cosines = terms @ classifier.term_cosines
    else:
        return 1.0
    return expit(((cosines * shares).sum(1) - _SHORT_COSINE) / _SHORT_WIDTH)


def read_rows(
    classifier: Classifier, space: Space, rows: Int[np.ndarray, "chosen"]
) -> Iterator[Reading]:
    """Read some documents of the corpus that a space was trained on, in one part or more."""
    return read_in_parts(
        functools.partial(read_texts, classifier),
        space.corpus,
        space.vectors_of,
        rows,
        len(classifier.bias),
    )


def first_decision(classifier: Classifier, space: Space) -> Decision:
    """Return the thresholds that the corpus calls for, before any verdicts."""
    sample = Reading.joined(list(read_rows(classifier, space, threshold_rows(space.corpus))))
    further = np.full(sample.shares.shape[1], FURTHER, np.float32)
    return Decision(fit_thresholds(sample, further), further)
