"""A corpus's passages as the labelling model sees them."""

import functools
from collections.abc import Sequence

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Float, Int

from cate_jax.labelling.features import tf_idf, weighted_counts
from cate_jax.labelling.sample import Occurrences
from cate_jax.selection.candidates import listed_beside
from topic_core import Category
from topic_core.arrays.vectors import unit_rows
from topic_core.encoder.corpus_vectors import Meaning
from topic_core.labelling import Signals

_UNREAD = 0.05  # the closeness of a term that the encoder does not know, or has not read
_SIBLING_COSINE = 0.3
_LEAST_PASSAGES = 2  # in which a term must be, to be a feature


class Features:
    """All that is known of the passages in `found` before any training."""

    def __init__(
        self,
        found: Occurrences,
        trained: Bool[np.ndarray, "vocab"],
        documents: Int[np.ndarray, "passage"],
        categories: Sequence[Category],
        meaning: Meaning | None,
    ) -> None:
        """`documents` holds each passage's row in the corpus."""
        self.found, self.trained, self.documents, self.meaning = found, trained, documents, meaning
        self.vocabulary = vocabulary = found.corpus.vocabulary
        self.is_mention = _columns([mention.terms for mention in found.mentions], len(vocabulary))
        counts = weighted_counts(found.corpus)
        self.early_mentions = (counts @ self.is_mention).toarray()
        self.counts = counts @ vocabulary.contains
        self.spread = np.bincount(self.counts.indices, minlength=len(vocabulary))
        self.usable = trained & ((self.spread >= _LEAST_PASSAGES) | (self.is_mention.sum(1) > 0))
        rarity = 1 + np.log((len(documents) + 1) / (self.spread + 1))
        self.idf = (self.usable * rarity).astype(np.float32)
        self.terms = tf_idf(self.counts, self.idf)
        self.names = meaning.of(categories) if meaning else None

    @functools.cached_property
    def term_meanings(self) -> Float[np.ndarray, "vocab category"] | None:
        """The encoder's cosine of each term with each name, or 0 where it has not read the term."""
        if not (self.meaning and self.names and self.meaning.terms):
            return None
        return self.meaning.term_table(self.vocabulary) @ self.names.for_terms.T

    @functools.cached_property
    def passage_meanings(self) -> Float[np.ndarray, "passage meaning"]:
        """The encoder's vectors if it has read every document, and otherwise no columns."""
        if self.meaning is None or self.meaning.is_sampled:
            return np.zeros((len(self.documents), 0), np.float32)
        return self.meaning.vectors[self.documents].astype(np.float32)

    @functools.cached_property
    def name_words(self) -> Float[np.ndarray, "passage category"]:
        """How much of each name's wording a passage has, its rarer words counting for more."""
        words = [word for mention in self.found.mentions for word in mention.name_words]
        owners = [k for k, mention in enumerate(self.found.mentions) for _ in mention.name_words]
        uses = self.counts @ _columns(words, len(self.vocabulary))
        uses.data /= uses.data + 1
        holders = np.bincount(uses.indices, minlength=len(words))
        weights = np.zeros((len(words), len(self.found.mentions)), np.float32)
        weights[np.arange(len(words)), owners] = np.log((uses.shape[0] + 1) / (holders + 1))
        in_part = uses @ (weights / np.maximum(weights.sum(0), 1e-9))
        return np.maximum(in_part, self.early_mentions / (self.early_mentions + 1))

    def centred(self, word_vectors: np.ndarray) -> Float[np.ndarray, "vocab dim"]:
        """Return the word vectors without the direction that all of them share."""
        return (word_vectors - self._middle(word_vectors)) * self.trained[:, None]

    def _middle(self, word_vectors: np.ndarray) -> Float[np.ndarray, "dim"]:
        weights = (self.vocabulary.counts * self.trained).astype(np.float32)
        return weights @ word_vectors / weights.sum()

    def name_directions(self, vectors: np.ndarray) -> Float[np.ndarray, "category dim"]:
        """Return where each name's mentions and words point, or zeros if the corpus has neither."""

        def direction(groups: Sequence[np.ndarray]) -> np.ndarray:
            sums = (np.sqrt(self.vocabulary.counts[ids] + 1) @ vectors[ids] for ids in groups)
            return unit_rows(sum(map(unit_rows, sums), np.zeros(vectors.shape[1])))

        parts = (([m.terms], m.name_words, m.described_words) for m in self.found.mentions)
        return unit_rows(np.array([sum(map(direction, own)) for own in parts]))

    def closeness(
        self, word_vectors: np.ndarray, category_vectors: np.ndarray
    ) -> Float[np.ndarray, "candidate category"]:
        """Return how much nearer each candidate is to a category than to the others, from 0 up."""
        ids, meanings = self.found.ids, self.term_meanings
        learned = closeness(word_vectors[ids] @ category_vectors.T)
        return (
            learned if meanings is None else np.sqrt(learned * (closeness(meanings[ids]) + _UNREAD))
        )

    def siblings(self, word_vectors: np.ndarray) -> Bool[np.ndarray, "2 candidate category"]:
        """Mark likely others of a name's kind, as "corn" is to "cotton", and their phrases.

        They are used like the name. The first table has those that "and" or "or" joins to it, and
        the second also those that stand in a list with it, or with one of those.
        """
        found, words = self.found, self.centred(word_vectors)
        alike = unit_rows(words[found.ids]) @ self.name_directions(words).T > _SIBLING_COSINE
        alike &= (found.holds_name < 0)[:, None]

        def beside(groups: Sequence[np.ndarray], commas: bool) -> np.ndarray:
            return alike & listed_beside(found.corpus, groups, commas)[found.ids]

        seeds = [mention.seeds for mention in found.mentions]
        near = beside(seeds, commas=True)
        marks = np.zeros((2, len(words), alike.shape[1]), np.float32)
        marks[0, found.ids] = beside(seeds, commas=False)
        marks[1, found.ids] = near | beside([found.ids[own] for own in near.T], commas=True)
        return np.stack([self.vocabulary.contains[found.ids] @ own > 0 for own in marks])

    def signals(
        self,
        word_vectors: Float[np.ndarray, "vocab dim"],
        related_cosine: float,
        category_vectors: Float[np.ndarray, "category dim"] | None = None,
    ) -> Signals:
        words = self.centred(word_vectors)
        learned, directions = unit_rows(self.terms @ words), self.name_directions(words)
        sampled = bool(self.meaning and self.meaning.is_sampled)
        encoded = self._approximated(learned) if sampled else self.passage_meanings
        cosines = self.term_meanings
        if cosines is None:
            cosines = unit_rows(words) @ directions.T
        if category_vectors is not None:
            # A category that neither the corpus nor an encoder knows has learned nothing.
            known = directions.any(1, keepdims=True) | (self.term_meanings is not None)
            trained = unit_rows(category_vectors - self._middle(word_vectors))
            directions = unit_rows(directions + known * trained)
        by_corpus = learned @ directions.T
        return Signals(
            encoder_vectors=encoded,
            corpus_vectors=learned,
            terms=self.terms[:, self.usable],
            lengths=self.found.corpus.lengths,
            by_encoder=encoded @ self.names.for_documents.T if self.names else 0 * by_corpus,
            by_corpus=by_corpus,
            name_words=self.name_words,
            mentions=self.found.mentioned,
            anchors=self.early_mentions + self.counts @ self._related(cosines, related_cosine),
            approximate=sampled,
        )

    def _related(self, cosines: np.ndarray, least: float) -> Float[np.ndarray, "vocab category"]:
        """Return how far each term stands for a name, as "swiss" does for "switzerland".

        It must be nearer to that name than to any other, and be used with it, as "israel" is not.
        """
        rival = np.sort(cosines, axis=1)[:, -2:-1] if cosines.shape[1] > 1 else least
        margins = np.maximum(cosines - np.maximum(rival, least), 0) / (1 - least)
        near = np.flatnonzero(margins.any(1))
        named = (self.found.mentioned > 0).astype(np.float32)
        together = (self.counts[:, near] > 0).T @ named
        # A name that is hardly used cannot vouch for a term, nor speak against it.
        unknown = 1 / (1 + named.sum(0))
        vouched = np.maximum((together + 0.5) / (self.spread[near, None] + 2), unknown)
        # The encoder's word for it is a second witness. The corpus's vectors are the same one.
        margins[near] *= vouched if self.term_meanings is None else np.sqrt(vouched)
        return margins.astype(np.float32)

    def _approximated(self, learned: np.ndarray) -> Float[np.ndarray, "passage meaning"]:
        """Estimate the encoder's vectors from the terms', by ridge regression on those it read."""
        meaning = self.meaning
        assert meaning is not None
        table = meaning.term_table(self.vocabulary)
        inputs = np.hstack([unit_rows(self.terms @ table), learned])
        inputs -= inputs.mean(0)
        firsts = np.minimum(np.searchsorted(self.documents, meaning.rows), len(inputs) - 1)
        read = self.documents[firsts] == meaning.rows
        known, targets = inputs[firsts[read]], meaning.vectors[read].astype(np.float32)
        middle = meaning.vectors.mean(0, dtype=np.float32)
        # With no example to go by, a passage is the mean of its terms.
        start = 0.5 * np.eye(inputs.shape[1], table.shape[1], dtype=np.float32)
        gram = known.T @ known + np.eye(inputs.shape[1], dtype=np.float32)
        change = np.linalg.solve(gram, known.T @ (targets - middle - known @ start))
        return unit_rows(inputs @ (start + change) + middle)


def closeness(cosines: Float[np.ndarray, "term category"]) -> Float[np.ndarray, "term category"]:
    """Subtract the mean cosine with the other categories, and leave no less than a little.

    What all the categories share, such as being countries, then counts for none of them.
    """
    others = cosines.shape[1] - 1
    usual = (cosines.sum(1, keepdims=True) - cosines) / others if others else cosines.mean()
    return np.maximum(cosines - usual, 0) + 0.01


def _columns(groups: Sequence[np.ndarray], height: int) -> scipy.sparse.csr_array:
    """Return a matrix with a column of ones for each group of rows."""
    rows, starts = np.concatenate([[], *groups]).astype(int), np.cumsum([0, *map(len, groups)])
    entries = (np.ones(len(rows), np.float32), rows, starts)
    return scipy.sparse.csc_array(entries, shape=(height, len(groups))).tocsr()
