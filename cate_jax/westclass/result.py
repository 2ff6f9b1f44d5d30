"""A trained WeSTClass classifier and its labels."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Iterable
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Float, Int

from cate_jax.westclass.inputs import pad_documents
from cate_jax.westclass.network import Network
from topic_core import Vocabulary, encode

_CHUNK_DOCUMENTS = 2**15


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Each document's probabilities, in input order. One with no known term has zeros."""

    keywords: dict[str, list[str]]  # each name as typed, and the terms that its vMF was fitted to
    probabilities: Float[np.ndarray, "document category"]
    pretrained_probabilities: Float[np.ndarray, "document category"]  # before self-training
    changes: list[float]  # share of the labels that changed in each round of self-training
    converged: bool
    parameters: Any  # of `Network(len(keywords))`
    word_vectors: Float[Array, "row dim"]
    rows: Int[np.ndarray, "vocab"]  # each term's row of `word_vectors`, or -1
    vocabulary: Vocabulary
    max_length: int

    @property
    def labels(self) -> list[str]:
        """Each document's category, or "" if it has no known term."""
        return self._labels(self.probabilities)

    @property
    def pretrained_labels(self) -> list[str]:
        """The labels as they were before self-training."""
        return self._labels(self.pretrained_probabilities)

    def predict(self, texts: Iterable[str | None]) -> list[str]:
        """Label new documents, tokenised just as the corpus was."""
        documents = pad_documents(encode(texts, self.vocabulary), self.rows, self.max_length)
        network = Network(len(self.keywords))
        return self._labels(classify(self.parameters, self.word_vectors, documents, network))

    def _labels(self, probabilities: np.ndarray) -> list[str]:
        names = [*self.keywords, ""]
        return [names[i] for i in np.where(probabilities.any(1), probabilities.argmax(1), -1)]

    def __repr__(self) -> str:
        sizes = Counter(self.labels)
        return "\n".join(
            f"{name} ({sizes[name]:,} documents): {', '.join(terms[:10])}"
            for name, terms in self.keywords.items()
        )


def classify(
    parameters: Any,
    word_vectors: Float[Array, "vocab dim"],
    documents: Int[np.ndarray, "document position"],
    network: Network,
) -> Float[np.ndarray, "document category"]:
    """Return probabilities, or zeros for an empty document."""
    shares = np.zeros((len(documents), network.categories), np.float32)
    for start in range(0, len(documents), _CHUNK_DOCUMENTS):
        chunk = slice(start, start + _CHUNK_DOCUMENTS)
        shares[chunk] = _probabilities(parameters, word_vectors, documents[chunk], network)
    return shares * (documents[:, :1] >= 0)


@functools.partial(jax.jit, static_argnames="network")
def _probabilities(parameters: Any, vectors: Array, documents: Array, network: Network) -> Array:
    logits: Any = network.apply(parameters, vectors, documents)
    return jax.nn.softmax(logits)
