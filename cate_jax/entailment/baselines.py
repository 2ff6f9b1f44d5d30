"""Two baselines for a term's generality: context entropy (SLQS) and vector length (Vec-Norm)."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse
import scipy.special
from jaxtyping import Bool, Float, Int

from cate_jax.config import Config
from topic_core import Corpus

_LONGEST_SENTENCE = 10_000  # gensim drops the rest


def context_entropy(
    contexts: scipy.sparse.csr_array, terms: Int[np.ndarray, "term"], top: int = 50
) -> Float[np.ndarray, "term"]:
    """Return the median entropy of each term's `top` contexts by local mutual information.

    This is E in SLQS(x, y) = 1 - E(x) / E(y), which is positive where y is the more general.
    `contexts` is a symmetric matrix of counts. A term with no associated context gets NaN.
    """
    totals = contexts.sum(1, dtype=np.float64)
    weighted = contexts.astype(np.float64)
    weighted.data *= np.log(weighted.data)
    entropy = (scipy.special.xlogy(totals, totals) - weighted.sum(1)) / np.maximum(totals, 1)
    medians, total = np.full(len(terms), np.nan), totals.sum()
    for index, term in enumerate(terms):
        row = slice(contexts.indptr[term], contexts.indptr[term + 1])
        ids, counts = contexts.indices[row], contexts.data[row]
        information = counts * np.log(counts * total / (totals[term] * totals[ids]))
        best = np.argsort(-information, kind="stable")[: min(top, np.sum(information > 0))]
        if len(best):
            medians[index] = np.median(entropy[ids[best]])
    return medians


def skip_gram_vectors(
    corpus: Corpus, terms: Bool[np.ndarray, "vocab"], config: Config | None = None
) -> Float[np.ndarray, "vocab dim"]:
    """Train skip-gram on the text's `terms`. Their vectors keep their length; others are zero."""
    return gensim_vectors("Word2Vec", Sentences(corpus, terms), config or Config())[0]


def gensim_vectors(
    kind: str, sentences: "Sentences", config: Config, **settings: Any
) -> tuple[Float[np.ndarray, "vocab dim"], Float[np.ndarray, "vocab dim"]]:
    """Return the word and context vectors of gensim's `Word2Vec` or `FastText`, as skip-gram.

    Dimension, window, negatives and seed are those of `config`, and the rest gensim's defaults.
    It runs on one thread, because on more the result changes from run to run.
    """
    import gensim.models

    model = getattr(gensim.models, kind)(
        sentences,
        sg=1,
        vector_size=config.dimension,
        window=config.window,
        negative=config.negatives,
        seed=config.seed,
        min_count=1,
        workers=1,
        **settings,
    )
    index = sentences.corpus.vocabulary.index
    rows = [index[term] for term in model.wv.index_to_key]
    words, contexts = np.zeros((2, len(index), config.dimension), np.float32)
    words[rows], contexts[rows] = model.wv.vectors, model.syn1neg
    return words, contexts


@dataclasses.dataclass(frozen=True)
class Sentences:
    """The text as lists of strings, made anew in each of gensim's passes to spare memory."""

    corpus: Corpus
    terms: Bool[np.ndarray, "vocab"]

    def __iter__(self) -> Iterator[list[str]]:
        strings = np.array(self.corpus.vocabulary.terms, object)
        for tokens in np.split(self.corpus.tokens, self.corpus.offsets[1:-1]):
            words = strings[tokens[self.terms[tokens]]].tolist()
            for start in range(0, len(words), _LONGEST_SENTENCE):
                yield words[start : start + _LONGEST_SENTENCE]
