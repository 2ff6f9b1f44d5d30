"""Label documents with a linear model on their terms."""

import dataclasses
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
import scipy.special
from jaxtyping import Float

from topic_core import Corpus


class Classifier(NamedTuple):
    """Logits are unit-length tf-idf features times `weights`, plus `bias`."""

    idf: Float[np.ndarray, "vocab"]
    weights: Float[np.ndarray, "vocab category"]
    bias: Float[np.ndarray, "category"]


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Labelling:
    """A label for each document, in input order. One with no known term has the label ""."""

    labels: list[str]
    confidence: Float[np.ndarray, "document"]

    def table(self) -> dict[str, Any]:
        """Return the columns of `documents.csv`, ready for `pandas.DataFrame`."""
        return {"label": self.labels, "confidence": self.confidence}

    def __repr__(self) -> str:
        counts = Counter(self.labels).most_common()
        return "\n".join(f"{name or '(no label)'}: {count:,} documents" for name, count in counts)


def term_features(corpus: Corpus, idf: Float[np.ndarray, "vocab"]) -> scipy.sparse.csr_array:
    """Return unit-length tf-idf rows, in which a phrase counts for the terms inside it too."""
    features = corpus.document_term() @ corpus.vocabulary.contains
    features.data = (1 + np.log(features.data)) * idf[features.indices]
    features.eliminate_zeros()
    lengths = np.sqrt(features.power(2) @ np.ones(features.shape[1], np.float32))
    features.data /= np.repeat(lengths, np.diff(features.indptr))
    return features


def label_documents(classifier: Classifier, corpus: Corpus, names: list[str]) -> Labelling:
    features = term_features(corpus, classifier.idf)
    known = np.diff(features.indptr) > 0
    shares = scipy.special.softmax(features @ classifier.weights + classifier.bias, axis=1)
    labels = np.array([*names, ""], object)[np.where(known, shares.argmax(1), -1)]
    return Labelling(labels.tolist(), shares.max(1) * known)
