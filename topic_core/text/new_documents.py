"""Tokenise new documents just as a finished vocabulary's own were."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Int

from topic_core.arrays.spans import Span
from topic_core.text.corpus import Corpus
from topic_core.text.phrases.joining import join, write_tokens
from topic_core.text.phrases.matching import PhraseFinder
from topic_core.text.repeats.boilerplate import MaskedWords, find_repetition
from topic_core.text.vocabulary import Vocabulary
from topic_core.text.words.batches import text_batches
from topic_core.text.words.lexicon import Words
from topic_core.text.words.splitting import shown_terms, split_batches

_ENCODED_BYTES = 30_000_000


def encode(texts: Iterable[str | None], vocabulary: Vocabulary) -> Corpus:
    """Tokenise new documents just as those that `vocabulary` was built from, each by itself."""
    return _encode(text_batches(texts), vocabulary).of_input(texts)


def encode_batches(texts: Iterable[str | None], vocabulary: Vocabulary) -> Iterator[Corpus]:
    """`encode` a part at a time, so that memory does not grow with the number of documents."""

    def encoded(group: list[pa.Array]) -> Corpus:
        as_written = pa.chunked_array(group, pa.large_string())
        return dataclasses.replace(_encode(group, vocabulary), texts=as_written)

    group: list[pa.Array] = []
    for batch in text_batches(texts):
        if sum(array.nbytes for array in group) >= _ENCODED_BYTES:
            yield encoded(group)
            group = []
        group.append(batch)
    yield encoded(group)


def _encode(batches: Iterable[pa.Array], vocabulary: Vocabulary) -> Corpus:
    vocabulary.require_segmenter()
    settings = vocabulary.settings
    words = split_batches(batches, settings.lowercase, settings.segment)
    return encode_words(words, vocabulary)


def in_vocabulary(corpus: Corpus, vocabulary: Vocabulary) -> Corpus:
    """`encode` for a corpus that may have been built with other phrases or another cut."""
    if corpus.vocabulary is vocabulary:
        return corpus
    encoded = encode_words(corpus.words, vocabulary)
    return dataclasses.replace(encoded, texts=corpus.texts, index=corpus.index)


def encode_words(words: Words, vocabulary: Vocabulary) -> Corpus:
    """`encode` for documents that are already split into words."""
    return Corpus(*_tokens(words, vocabulary), vocabulary, words)


def _tokens(
    words: Words, vocabulary: Vocabulary
) -> tuple[Int[np.ndarray, "token"], Int[np.ndarray, "document+1"]]:
    """Return the tokens and offsets that a finished vocabulary gives."""
    documents = len(words.offsets) - 1
    text = MaskedWords(
        words, find_repetition(words, np.zeros(documents, bool), vocabulary.boilerplate)
    )
    finder = PhraseFinder(words, vocabulary.phrases, vocabulary.kept)
    phrases = pa.array(vocabulary.phrases, pa.large_string())
    symbols = pa.concat_arrays(
        [words.lexicon.arrow, shown_terms(phrases, vocabulary.settings.segment)]
    )
    phrase_ids = len(words.lexicon) + np.arange(len(phrases))

    def symbols_in(span: Span) -> np.ndarray:
        ids = text.ids_outside_boilerplate(span)
        join(ids, finder.find(span, ids), phrase_ids)
        return ids

    terms = pa.array(vocabulary.terms, pa.large_string())
    term_ids = pc.index_in(symbols, value_set=terms).fill_null(-1).to_numpy()
    return write_tokens(symbols_in, finder.spans, term_ids, documents)
