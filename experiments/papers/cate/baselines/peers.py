"""Each baseline on one corpus and its names, sharing the fits that they have in common."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jaxtyping import Float

from cate_jax import Config
from cate_jax.embedding.space import name_vectors
from cate_jax.entailment.baselines import gensim_vectors
from experiments.papers.cache import Cache
from experiments.papers.cate.baselines import bert, corex, etm, glove, lda, twe
from experiments.papers.cate.baselines.text import Text
from experiments.papers.extras import require
from topic_core import Mentions
from topic_core.arrays.vectors import unit_rows

Scores = Float[np.ndarray, "vocab category"]  # the higher, the earlier in the list; 0 is unlisted
Vectors = Float[np.ndarray, "vocab dim"]

_SUBWORD_BUCKETS_PER_TERM = 20  # gensim's fixed two million would take 800 MB


@dataclasses.dataclass(frozen=True, eq=False)
class Peers:
    text: Text
    mentions: Sequence[Mentions]
    config: Config  # its dimension, window, negatives and seed
    epochs: int
    sweeps: int
    cache: Cache
    announce: Callable[[str], None]

    def word2vec(self) -> Vectors:
        return self._skip_gram()[0]

    def fasttext(self) -> Vectors:
        buckets = _SUBWORD_BUCKETS_PER_TERM * len(self.text.terms)
        return self._rows(
            "fastText", self.sizes, lambda: self._gensim("FastText", bucket=buckets)[0]
        )

    def glove(self) -> Vectors:
        return self._rows(
            "GloVe", self.sizes, lambda: glove.glove_vectors(self.text, self.config, self.epochs)
        )

    def bert(self, name: str, layers: int) -> Vectors:
        def compute() -> np.ndarray:
            used = np.flatnonzero(self.text.used)
            states = bert.bert_states([self.text.terms[term] for term in used], name, layers)
            reduced = bert.principal_components(states, self.config.dimension)
            vectors = np.zeros((len(self.text.terms), reduced.shape[1]))
            vectors[used] = reduced
            return vectors

        return self._rows("BERT", (name, layers, self.config.dimension), compute)

    def lda(self, topics: int) -> Scores:
        return self._matched(self._lda(topics)[0])

    def seeded_lda(self, topics: int) -> Scores:
        def compute() -> np.ndarray:
            assigned = lda.assign_topics(
                self.text, topics, self.sweeps, self.config.seed, self.mentions
            )
            return lda.topic_uses(self.text, assigned, topics)

        uses = self._rows("SeededLDA", (topics, self.sweeps, self._seeds), compute)
        return lda.relevance(uses)[:, : len(self.mentions)]

    def twe(self, topics: int) -> Scores:
        def compute() -> np.ndarray:
            (words, contexts), (uses, neighbours) = self._skip_gram(), self._lda(topics)
            return twe.topical_vectors(words, contexts, uses, neighbours, self.config.negatives)

        return self.nearest(self._rows("TWE", (topics, self.sweeps, self.sizes), compute))

    def corex(self, topics: int) -> Scores:
        return self._rows(
            "CorEx",
            (topics, self._seeds),
            lambda: corex.anchored_corex(self.text, self.mentions, topics, self.config.seed),
        )

    def etm(self, topics: int) -> Scores:
        def compute() -> np.ndarray:
            return etm.etm_uses(self.text, self.word2vec(), topics, self.config.seed)

        return self._matched(self._rows("ETM", (topics, self.sizes), compute))

    def nearest(self, vectors: Vectors) -> Scores:
        """Return each term's cosine with each name."""
        units = unit_rows(vectors)
        return units @ name_vectors(units, self.text.corpus.vocabulary, self.mentions).T

    def _matched(self, uses: Float[np.ndarray, "vocab topic"]) -> Scores:
        return lda.relevance(uses)[:, lda.match_topics(uses, self.mentions)]

    def _lda(self, topics: int) -> list[np.ndarray]:
        """Return how often each topic uses each term, and how often the term is near its tokens."""

        def compute() -> np.ndarray:
            text, window = self.text, self.config.window
            assigned = lda.assign_topics(text, topics, self.sweeps, self.config.seed)
            taper = np.arange(window, 0, -1) / window  # the mean of word2vec's random windows
            neighbours = text.contexts(assigned, topics, taper).toarray().T
            return np.hstack([lda.topic_uses(text, assigned, topics), neighbours])

        return np.hsplit(self._rows("LDA", (topics, self.sweeps, self.config.window), compute), 2)

    def _skip_gram(self) -> list[np.ndarray]:
        both = self._rows("Word2Vec", self.sizes, lambda: np.hstack(self._gensim("Word2Vec")))
        return np.hsplit(both, 2)

    def _gensim(self, model: str, **settings: Any) -> tuple[Vectors, Vectors]:
        require("gensim")
        sentences = self.text.sentences
        return gensim_vectors(model, sentences, self.config, epochs=self.epochs, **settings)

    @property
    def sizes(self) -> tuple[int, ...]:
        """The settings that trained word vectors depend on, the seed apart."""
        return (self.config.dimension, self.config.window, self.config.negatives, self.epochs)

    @property
    def _seeds(self) -> list[list[str]]:
        return [
            sorted(self.text.terms[term] for term in mention.seeds) for mention in self.mentions
        ]

    def _rows(self, method: str, settings: Any, compute: Callable[[], np.ndarray]) -> np.ndarray:
        def announced() -> np.ndarray:
            self.announce(f"Fitting {method}")
            return compute()

        return self.cache.rows((method, settings, self.config.seed), self.text.terms, announced)
