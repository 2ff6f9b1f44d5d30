"""A corpus with the vectors that were learned from it."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int

from cate_jax.embedding.mined_passages import sampled_share
from cate_jax.embedding.specificity import with_new_terms
from topic_core import Category, Corpus, InputError, Vocabulary
from topic_core.arrays.vectors import unit_rows
from topic_core.categories.absent import nearest_spellings
from topic_core.categories.forms import occurring_forms
from topic_core.categories.mentions import Mentions
from topic_core.encoder.corpus_vectors import CorpusVectors
from topic_core.labelling.reading import no_vectors
from topic_core.text.building import corpus_of_words
from topic_core.text.new_documents import encode_words
from topic_core.text.passages import Passages
from topic_core.text.words.lexicon import Words


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Space:
    """Unit vectors and κ for the terms. Those that were not trained, as stop words, have zeros."""

    words: Words
    vocabulary: Vocabulary
    word_vectors: Float[np.ndarray, "vocab dim"]
    context_vectors: Float[np.ndarray, "vocab dim"]
    specificity: Float[np.ndarray, "vocab"]
    passage_vectors: Float[np.ndarray, "passage dim"]
    passage_counts: Int[np.ndarray, "document"]
    meaning: CorpusVectors | None = dataclasses.field(default=None, kw_only=True)  # from an encoder
    notice: str = dataclasses.field(default="", kw_only=True)  # that the encoder could not be had
    index: Any = dataclasses.field(default=None, kw_only=True)  # of the texts' pandas column
    # It spares encoding `words` again.
    known_corpus: Corpus | None = dataclasses.field(default=None, kw_only=True)

    @functools.cached_property
    def corpus(self) -> Corpus:
        known = self.known_corpus
        corpus = encode_words(self.words, self.vocabulary) if known is None else known
        return (
            corpus if corpus.index is self.index else dataclasses.replace(corpus, index=self.index)
        )

    @functools.cached_property
    def passages(self) -> Passages:
        return Passages.cut(self.corpus, self.passage_counts)

    @property
    def trained(self) -> Bool[np.ndarray, "vocab"]:
        return self.specificity > 0

    @property
    def reads_names(self) -> bool:
        """Whether an encoder tells what a name means."""
        return bool(self.meaning and self.meaning.reader)

    @property
    def document_meanings(self) -> Float[np.ndarray, "document meaning"] | None:
        """The encoder's vectors, if it read every document. Only then do labels depend on them."""
        return None if self.meaning is None or self.meaning.is_sampled else self.meaning.vectors

    def vectors_of(self, part: Corpus, rows: np.ndarray) -> Float[np.ndarray, "row meaning"]:
        """Return `document_meanings` for some rows of the corpus, or else no columns."""
        vectors = self.document_meanings
        return no_vectors(part, rows) if vectors is None else vectors[rows]

    @functools.cached_property
    def centred_vectors(self) -> Float[np.ndarray, "vocab dim"]:
        """The word vectors without the direction that all of them share."""
        return self.word_vectors - common_direction(
            self.word_vectors, self.vocabulary, self.trained
        )

    @property
    def passage_documents(self) -> Int[np.ndarray, "passage"]:
        return np.repeat(np.arange(len(self.passage_counts)), self.passage_counts)

    def term_table(self) -> dict[str, Any]:
        ids = np.flatnonzero(self.trained)
        return {
            "term": [self.vocabulary.terms[index] for index in ids],
            "count": self.vocabulary.counts[ids],
            "specificity": self.specificity[ids],
        }

    @property
    def notes(self) -> list[str]:
        """Sentences that tell a user what was assumed about the text, and left out of it."""
        share = sampled_share(self.passages)
        sampled = (
            "The vectors were trained on all the text, and the terms and the classifier on a "
            f"random {100 * share:.3g}% of it. Every document is labelled."
        )
        encoded = [self.meaning.note] if self.meaning else []
        return self.corpus.notes + encoded + ([sampled] if share < 1 else [])

    def within(self, documents: Bool[np.ndarray, "document"]) -> "Space":
        """Return the space with the passages of these documents alone."""
        vectors = self.passage_vectors[documents[self.passage_documents]]
        counts = self.passage_counts * documents
        return dataclasses.replace(
            self, passage_vectors=vectors, passage_counts=counts, known_corpus=self.corpus
        )

    def term_id(self, typed: str) -> int:
        """Return the id of a term that has a vector, or raise `InputError` with suggestions."""
        (term,) = self.vocabulary.spell([typed])
        index = self.vocabulary.index.get(term)
        if index is None or not self.trained[index]:
            nearest = ", ".join(nearest_spellings(self.vocabulary, term)) or "none"
            raise InputError(f"The model has no vector for {typed!r}. Nearest terms: {nearest}.")
        return index

    def with_categories(self, categories: Sequence[Category]) -> "Space":
        """Return the space with all that mining needs to know of these names."""
        space = self.with_terms(occurring_forms(self.corpus, categories))
        if (
            space.meaning is None
            or (meaning := space.meaning.with_names(categories)) is space.meaning
        ):
            return space
        return dataclasses.replace(space, meaning=meaning, known_corpus=space.corpus)

    def with_terms(self, terms: Iterable[str]) -> "Space":
        """Return the space with vectors for these terms too, wherever they occur in the corpus.

        A term that was not trained gets the mean direction of its passages and of its own words,
        and a κ from its contexts.
        """
        old, wanted = self.vocabulary, self.vocabulary.spell(terms)
        if all(self.trained[old.index[t]] if t in old.index else t in old.kept for t in wanted):
            return self
        earlier = [*old.kept, *wanted]
        corpus = corpus_of_words(self.words, old.settings, earlier)
        new = corpus.vocabulary
        source = np.array([old.index.get(term, -1) for term in new.terms])
        words, contexts, specificity = (
            np.concatenate([table, np.zeros_like(table[:1])])[source]
            for table in (self.word_vectors, self.context_vectors, self.specificity)
        )
        fresh = np.flatnonzero((specificity == 0) & (~new.is_stop | np.isin(new.terms, wanted)))
        passages = Passages.cut(corpus, self.passage_counts)
        uses = passages.uses(fresh).T
        around = uses @ self.passage_vectors - np.outer(uses.sum(1), self.passage_vectors.mean(0))
        words[fresh] = unit_rows(unit_rows(around) + unit_rows(new.contains[fresh] @ words))
        if len(fresh):
            specificity = with_new_terms(passages, words, specificity, fresh)
        return dataclasses.replace(
            self,
            vocabulary=new,
            word_vectors=words,
            context_vectors=contexts,
            specificity=specificity,
            known_corpus=corpus,
        )


def common_direction(
    word_vectors: Float[np.ndarray, "vocab dim"],
    vocabulary: Vocabulary,
    trained: Bool[np.ndarray, "vocab"],
) -> Float[np.ndarray, "dim"]:
    """Return the mean vector of the training text's words."""
    weights = (vocabulary.counts * trained).astype(np.float32)
    return weights @ word_vectors / weights.sum()


def name_vectors(
    word_vectors: Float[np.ndarray, "vocab dim"],
    vocabulary: Vocabulary,
    mentions: Sequence[Mentions],
) -> Float[np.ndarray, "category dim"]:
    """Return each category's direction from its mentions; a name may occur only inside phrases."""
    return np.stack([mean_direction(word_vectors, vocabulary, m.terms) for m in mentions])


def mean_direction(
    word_vectors: Float[np.ndarray, "vocab dim"],
    vocabulary: Vocabulary,
    terms: Int[np.ndarray, "term"],
) -> Float[np.ndarray, "dim"]:
    """Return the unit sum of some terms' vectors, in which commoner terms count for more."""
    return unit_rows(np.sqrt(vocabulary.counts[terms] + 1) @ word_vectors[terms])
