"""What is known of a corpus's passages without its word vectors: their terms, names and meaning."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Float, Int

from cate_jax.embedding.mined_passages import sample_passages
from cate_jax.embedding.space import common_direction, mean_direction
from topic_core.arrays.rows import indicator_columns
from topic_core.arrays.vectors import unit_rows
from topic_core.categories.mentions import Mentions
from topic_core.categories.names import Category
from topic_core.encoder.corpus_vectors import CorpusVectors, Names
from topic_core.text.corpus import Corpus
from topic_core.text.passages import Passages
from topic_core.text.tf_idf import document_frequencies, inverse_frequencies, tf_idf

# A text names its subject early. Its first term counts twice, and the extra fades from there.
_LEAD_TOKENS = 25
_LEAST_PASSAGES = 2  # in which a term must be, to be a feature


def early_weighted(corpus: Corpus) -> scipy.sparse.csr_array:
    """Return documents x terms counts in which early terms weigh more."""
    return corpus.entries(1 + np.exp(corpus.token_places().astype(np.float32) / -_LEAD_TOKENS))


def term_counts(corpus: Corpus) -> scipy.sparse.csr_array:
    """Return `early_weighted` counts in which a phrase counts for the terms inside it too."""
    return early_weighted(corpus) @ corpus.vocabulary.contains


class Features:
    """All the passages of a corpus, or a sample of them, as terms and as mentions of the names."""

    def __init__(
        self,
        passages: Passages,
        documents: Int[np.ndarray, "passage"],
        trained: Bool[np.ndarray, "vocab"],
        mentions: Sequence[Mentions],
    ) -> None:
        """`documents` holds each passage's row in the corpus."""
        self.rows = sample_passages(passages, mentions)
        self.corpus, self.documents = passages.read(self.rows), documents[self.rows]
        self.vocabulary, self.trained, self.mentions = self.corpus.vocabulary, trained, mentions
        self.is_mention = indicator_columns([m.terms for m in mentions], len(self.vocabulary))
        self.mentioned = (self.corpus.entries() @ self.is_mention).toarray()
        weighted = early_weighted(self.corpus)
        self.early_mentions = (weighted @ self.is_mention).toarray()
        self.counts = weighted @ self.vocabulary.contains
        self.frequencies = document_frequencies(self.counts)
        is_named = self.is_mention.sum(1) > 0
        self.usable = trained & ((self.frequencies >= _LEAST_PASSAGES) | is_named)
        self.idf = self.usable * inverse_frequencies(
            self.frequencies, len(self.corpus), smoothing=1
        )
        self.terms = tf_idf(self.counts, self.idf)

    @functools.cached_property
    def name_words(self) -> Float[np.ndarray, "passage category"]:
        """How much of each name's wording a passage has, its rarer words counting for more."""
        words = [word for mention in self.mentions for word in mention.name_words]
        owners = [k for k, mention in enumerate(self.mentions) for _ in mention.name_words]
        uses = self.counts @ indicator_columns(words, len(self.vocabulary))
        uses.data /= uses.data + 1
        holders = document_frequencies(uses)
        weights = np.zeros((len(words), len(self.mentions)), np.float32)
        weights[np.arange(len(words)), owners] = np.log((uses.shape[0] + 1) / (holders + 1))
        in_part = uses @ (weights / np.maximum(weights.sum(0), 1e-9))
        return np.maximum(in_part, self.early_mentions / (self.early_mentions + 1))

    def centred(self, word_vectors: np.ndarray) -> Float[np.ndarray, "vocab dim"]:
        """Return the trained word vectors without the direction that all of them share."""
        middle = common_direction(word_vectors, self.vocabulary, self.trained)
        return (word_vectors - middle) * self.trained[:, None]

    def name_directions(self, vectors: np.ndarray) -> Float[np.ndarray, "category dim"]:
        """Return where each name's mentions and words point, or zeros if the corpus has neither."""

        def direction(groups: Sequence[np.ndarray]) -> np.ndarray:
            parts = (mean_direction(vectors, self.vocabulary, ids) for ids in groups)
            return unit_rows(sum(parts, np.zeros(vectors.shape[1])))

        kinds = (([m.terms], m.name_words, m.described_words) for m in self.mentions)
        return unit_rows(np.array([sum(map(direction, groups)) for groups in kinds]))


@dataclasses.dataclass(frozen=True, eq=False)
class Meanings:
    """What an encoder makes of the passages in `features`, of their terms and of the names."""

    features: Features
    vectors: CorpusVectors | None
    categories: Sequence[Category]

    @functools.cached_property
    def names(self) -> Names | None:
        return self.vectors.of(self.categories) if self.vectors else None

    @functools.cached_property
    def term_cosines(self) -> Float[np.ndarray, "vocab category"] | None:
        """The cosine of each term with each name, or 0 where the encoder has not read the term."""
        if not (self.vectors and self.names and self.vectors.terms):
            return None
        return self.vectors.term_table(self.features.vocabulary) @ self.names.for_terms.T

    @functools.cached_property
    def passages(self) -> Float[np.ndarray, "passage meaning"]:
        """The encoder's vectors if it has read every document, and otherwise no columns."""
        documents = self.features.documents
        if self.vectors is None or self.vectors.is_sampled:
            return np.zeros((len(documents), 0), np.float32)
        return self.vectors.vectors[documents].astype(np.float32)
