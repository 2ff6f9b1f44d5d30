"""Label documents with a linear model on their terms."""

import dataclasses
import functools
import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
import scipy.special
from jaxtyping import Float

from cate_jax.familiarity import familiarity, word_kinds
from cate_jax.features import entry_rows, term_counts, tf_idf
from topic_core import Corpus
from topic_core.report.showing import IN_SCOPE
from topic_core.text.spans import in_parallel

_DECIDING_TERMS = 3
_PART_TOKENS = 2**19


class Classifier(NamedTuple):
    """Logits are tf-idf features times `weights`, plus `bias`. The last is that of `in_scope`."""

    idf: Float[np.ndarray, "vocab"]
    weights: Float[np.ndarray, "vocab category+1"]
    bias: Float[np.ndarray, "category+1"]
    usual_unknown: Float[np.ndarray, "2"] = np.ones(2, np.float32)  # shares of words; 1 allows any

    def leanings(self, ids: np.ndarray) -> Float[np.ndarray, "id category"]:
        """Return how far each term pulls a document towards each category."""
        return _lift(self.weights[ids]) * self.idf[ids, None]


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Labelling:
    """The best label of each document, in input order. A document with no words has ""."""

    labels: list[str]
    confidence: Float[np.ndarray, "document"]  # that the label is the best of the categories
    in_scope: Float[np.ndarray, "document"]  # that the document belongs to any of them
    terms: list[list[str]]  # those that did most for the label
    probabilities: Float[np.ndarray, "document category"]

    @classmethod
    def joined(cls, parts: Sequence["Labelling"]) -> "Labelling":
        return cls(
            labels=[label for part in parts for label in part.labels],
            confidence=np.concatenate([part.confidence for part in parts]),
            in_scope=np.concatenate([part.in_scope for part in parts]),
            terms=[terms for part in parts for terms in part.terms],
            probabilities=np.concatenate([part.probabilities for part in parts]),
        )

    def table(self) -> dict[str, Any]:
        """Return the columns of `documents.csv`, ready for `pandas.DataFrame`."""
        return {
            "label": self.labels,
            "confidence": self.confidence,
            "in_scope": self.in_scope,
            "terms": ["; ".join(terms) for terms in self.terms],
        }

    @functools.cached_property
    def sizes(self) -> Counter[str]:
        return Counter(self.labels)

    @functools.cached_property
    def likely(self) -> Counter[str]:
        """How many of each label's documents are likely to be about it."""
        return Counter(itertools.compress(self.labels, self.in_scope >= IN_SCOPE))

    def __repr__(self) -> str:
        return "\n".join(
            f"{name}: {size:,} documents, {self.likely[name]:,} of them likely to be about it"
            if name
            else f"(empty): {size:,} documents"
            for name, size in self.sizes.most_common()
        )


def label_documents(
    classifier: Classifier, corpus: Corpus, names: Sequence[str], rows: np.ndarray | None = None
) -> Labelling:
    """Label all the documents, or these `rows`."""
    label = functools.partial(_label, classifier, names, word_kinds(corpus))
    parts = list(in_parallel(label, corpus.parts(_PART_TOKENS, rows)))
    return Labelling.joined(parts or [label(corpus.take(np.arange(0)))])


def _label(
    classifier: Classifier, names: Sequence[str], kinds: np.ndarray, corpus: Corpus
) -> Labelling:
    familiar = familiarity(corpus.words, kinds, classifier.usual_unknown)
    features = tf_idf(term_counts(corpus), classifier.idf)
    logits = features @ classifier.weights + classifier.bias
    best = logits[:, :-1].argmax(1)
    known, has_words = np.diff(features.indptr) > 0, np.diff(corpus.words.offsets) > 0
    # With no known term the label is only the commonest one, and no likelier than chance.
    shares = scipy.special.softmax(logits[:, :-1] * known[:, None], axis=1) * has_words[:, None]
    spelled = corpus.vocabulary.terms
    deciding = _deciding_terms(features, classifier.weights, best).tolist()
    return Labelling(
        labels=np.array([*names, ""], object)[np.where(has_words, best, -1)].tolist(),
        confidence=shares.max(1),
        in_scope=scipy.special.expit(logits[:, -1]) * known * familiar,
        terms=[[spelled[term] for term in row if term >= 0] for row in deciding],
        probabilities=shares,
    )


def _lift(weights: np.ndarray) -> np.ndarray:
    """Return each category's weights less the mean one's. A lone category has `in_scope`'s."""
    own = weights[:, :-1]
    return own - own.mean(1, keepdims=True) if own.shape[1] > 1 else weights[:, -1:]


def _deciding_terms(
    features: scipy.sparse.csr_array, weights: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Return the terms that raise each label's logit most above the mean one, or -1."""
    rows = entry_rows(features)
    gains = features.data * _lift(weights)[features.indices, labels[rows]]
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
