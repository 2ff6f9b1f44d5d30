"""Build a corpus: split the texts into words, find what they repeat, and choose phrases and terms.

A large corpus is cached in two stages: its words, and its terms. The words depend only on the text
and its spelling, so runs with other category names or frequency cuts reuse them.
"""

import dataclasses
import importlib.metadata
import itertools
import unicodedata
from collections.abc import Iterable, Iterator, Sized

import numpy as np
import pyarrow as pa

from topic_core.arrays.counting import count_items
from topic_core.arrays.on_disk import return_free_memory
from topic_core.arrays.spans import cut_spans
from topic_core.arrays.threads import in_parallel
from topic_core.errors import InputError
from topic_core.fingerprint import code_fingerprint, fingerprint
from topic_core.text.cache import Entry, cache_folder, load_entry, save_entry
from topic_core.text.corpus import Corpus
from topic_core.text.repeats.boilerplate import (
    MaskedWords,
    Repetition,
    find_repetition,
    mine_boilerplate,
)
from topic_core.text.repeats.copies import find_copies
from topic_core.text.settings import TextSettings
from topic_core.text.terms import choose_terms
from topic_core.text.vocabulary import Vocabulary
from topic_core.text.words import scripts
from topic_core.text.words.batches import text_batches
from topic_core.text.words.lexicon import WORD_ARRAYS, Lexicon, Words
from topic_core.text.words.splitting import normalise_terms, spaced_terms, split_batches
from topic_core.text.words.stop_words import STOP_WORDS
from topic_core.text.words.word_pattern import matching

_CACHED_BYTES = 2**25  # less text than this takes about a second to prepare
_MOST_UNSEGMENTED = 0.01  # the share of words that may be whole clauses, without a segmenter


def build_corpus(
    texts: Iterable[str | None], settings: TextSettings | None = None, keep: Iterable[str] = ()
) -> Corpus:
    """Tokenise documents, join their phrases and drop boilerplate and rare terms.

    The words and phrases in `keep` become terms wherever they occur, however rare they are.
    """
    settings = settings or TextSettings()
    words = _words(texts, settings)
    if not len(words.ids):
        raise InputError(
            f"The corpus is empty: its {len(words.offsets) - 1} documents hold no words. "
            "Check the file and the text column."
        )
    if settings.segment and not scripts.can_segment():
        settings = _without_segmenter(words, settings)
    kept = normalise_terms(keep, settings.lowercase, settings.segment)
    return corpus_of_words(words, settings, kept).of_input(texts)


def with_terms(corpus: Corpus, terms: Iterable[str]) -> Corpus:
    """Return the corpus with these words or phrases as terms, wherever they occur at all."""
    vocabulary = corpus.vocabulary
    wanted = vocabulary.spell(terms)

    def is_term(term: str) -> bool:
        index = vocabulary.index.get(term)
        if index is None or (" " in term and term not in vocabulary.phrases):
            return False  # `new_york` is a term even where "new york" is not joined
        return term in STOP_WORDS or not vocabulary.is_stop[index]

    if all(term in vocabulary.kept or is_term(term) for term in wanted):
        return corpus
    rebuilt = corpus_of_words(corpus.words, vocabulary.settings, [*vocabulary.kept, *wanted])
    return dataclasses.replace(rebuilt, texts=corpus.texts, index=corpus.index)


def corpus_of_words(words: Words, settings: TextSettings, keep: Iterable[str]) -> Corpus:
    """`build_corpus` for documents that are already split, and terms that are already spelled."""
    kept = spaced_terms(keep, settings.segment)
    folder = cache_folder() if words.cache_key else None
    key = fingerprint(words.cache_key, settings, kept) if folder else ""
    if folder and (entry := load_entry(folder, key)):
        arrays = dict(entry.arrays)
        tokens, offsets = arrays.pop("tokens"), np.array(arrays.pop("offsets"))
        repetition = Repetition(**{name: np.array(array) for name, array in arrays.items()})
        vocabulary = Vocabulary.from_json(entry.details)
    else:
        copies = find_copies(words, settings)
        boilerplate = mine_boilerplate(words, copies) if settings.skip_boilerplate else ()
        repetition = find_repetition(words, copies, boilerplate)
        tokens, offsets, vocabulary = choose_terms(
            MaskedWords(words, repetition), settings, kept, boilerplate
        )
        if folder:
            arrays = {"tokens": tokens, "offsets": offsets} | dataclasses.asdict(repetition)
            save_entry(folder, key, Entry(arrays, vocabulary.to_json()))
    return_free_memory()
    return Corpus(tokens, offsets, vocabulary, words, known_repetition=repetition)


def _words(texts: Iterable[str | None], settings: TextSettings) -> Words:
    """Split texts into words. Those that can be read only once are never cached."""
    spelling, folder = (settings.lowercase, settings.segment), cache_folder()
    batches = text_batches(texts)
    head, is_large = _first_batches(batches)
    batches = itertools.chain(head, batches)
    if not (folder and is_large and isinstance(texts, Sized) and hasattr(texts, "__getitem__")):
        return split_batches(batches, *spelling)
    key = fingerprint(*in_parallel(_batch_key, batches), spelling, _library_versions())
    if entry := load_entry(folder, key):
        ids, offsets, attached, capital = (entry.arrays[name] for name in WORD_ARRAYS)
        return Words(
            Lexicon(entry.details), ids, np.array(offsets), attached, capital, cache_key=key
        )
    words = split_batches(text_batches(texts), *spelling)
    save_entry(
        folder, key, Entry({n: getattr(words, n) for n in WORD_ARRAYS}, words.lexicon.strings)
    )
    return dataclasses.replace(words, cache_key=key)


def _without_segmenter(words: Words, settings: TextSettings) -> TextSettings:
    """Return the settings to use when no segmenter is installed, or raise if one is needed.

    If only a little of the text lacks spaces, `segment` is turned off.
    """
    if not scripts.is_unspaced(words.lexicon.arrow).true_count:
        return settings
    is_clause = matching(words.lexicon.arrow, f"(?:{scripts.UNSPACED}\\pM*){{8}}")
    spans = cut_spans(words.offsets)
    clauses = count_items(lambda span: is_clause[span.of(words.ids)].view(np.int8), spans, 2)[1]
    if clauses > _MOST_UNSEGMENTED * len(words.ids):
        raise scripts.missing_segmenter("The corpus has")
    return dataclasses.replace(settings, segment=False)


def _first_batches(batches: Iterator[pa.Array]) -> tuple[Iterator[pa.Array], bool]:
    """Read until it is clear whether the text is large."""
    head, size = [], 0
    for batch in batches:
        head.append(batch)
        if (size := size + batch.nbytes) > _CACHED_BYTES:
            break
    return iter(head), size > _CACHED_BYTES


def _batch_key(batch: pa.Array) -> str:
    _, offsets, data = batch.buffers()
    bounds = np.frombuffer(offsets, np.int64)[batch.offset :][: len(batch) + 1]
    return fingerprint(
        np.diff(bounds), np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]
    )


def _library_versions() -> list[str]:
    names = ["pyarrow", "regex", "stopwordsiso", *(["icu4py"] if scripts.can_segment() else [])]
    versions = map(importlib.metadata.version, names)
    return [code_fingerprint("topic_core"), unicodedata.unidata_version, *versions]
