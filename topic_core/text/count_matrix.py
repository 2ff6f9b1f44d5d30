"""Text that is already counted, as a documents x terms matrix."""

import collections
import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import scipy.sparse

from topic_core.arrays.counting import SPREAD
from topic_core.arrays.ragged import Ragged
from topic_core.arrays.rows import offsets_of
from topic_core.errors import InputError
from topic_core.text.corpus import Corpus
from topic_core.text.settings import TextSettings
from topic_core.text.vocabulary import Vocabulary
from topic_core.text.words.lexicon import Words
from topic_core.text.words.stop_words import STOP_WORDS, mark_stop_words

_SETTINGS_OF_COUNTS = ("min_documents", "extra_stop_words", "skip_copies", "skip_boilerplate")


def is_counts(texts: Any) -> bool:
    """Tell a matrix of numbers from strings, which may be in an array too."""
    if isinstance(texts, np.ndarray):
        return texts.ndim == 2 and texts.dtype.kind in "biuf"
    return scipy.sparse.issparse(texts)


def column_names(terms: Iterable[str]) -> tuple[str, ...]:
    if isinstance(terms, Mapping):  # a vectoriser's `vocabulary_`, which is not in column order
        terms = sorted(terms, key=terms.__getitem__)
    return tuple(map(str, terms))


def _checked_counts(counts: Any, terms: Sequence[str]) -> scipy.sparse.csr_array:
    if not scipy.sparse.issparse(counts) and np.ndim(counts) != 2:
        raise InputError("`terms` names the columns of a count matrix. Leave it out for texts.")
    matrix = scipy.sparse.csr_array(counts)
    if matrix.ndim != 2 or matrix.shape[1] != len(terms):
        raise InputError(
            f"The matrix has shape {matrix.shape}, but there are {len(terms)} terms. "
            "It needs a row for each document and a column for each term."
        )
    values = matrix.data.astype(np.float64)
    if not np.all(np.isfinite(values) & (values >= 0) & (values == values.round())):
        raise InputError(
            "The matrix must hold counts: whole numbers from 0 up. Use CountVectorizer and not "
            "TfidfVectorizer, as the model weighs terms itself."
        )
    return matrix.astype(np.float32)


def words_of_counts(counts: Any, terms: Sequence[str]) -> Words:
    """Spell out a matrix such as `CountVectorizer` gives, whose columns are these terms."""
    matrix = _checked_counts(counts, terms)
    matrix.sum_duplicates()
    uses = matrix.data.astype(np.int64)
    rows = Ragged(np.repeat(matrix.indices, uses), offsets_of(uses)[matrix.indptr], len(terms))
    # Word order is lost. In the matrix's order, a window would hold alphabetical neighbours. So
    # shuffle each row, by a hash of its contents, as equal rows must stay repeats of each other.
    documents = rows.token_documents()
    keys = (matrix @ np.random.default_rng(0).random(len(terms))).view(np.uint64)[documents]
    keys += rows.token_places().astype(np.uint64)
    for _ in range(2):
        keys = (keys ^ keys >> 32) * SPREAD
    return Words.unordered(terms, rows.tokens[np.lexsort((keys, documents))], rows.offsets)


def counted_corpus(words: Words, settings: TextSettings, defaults: TextSettings) -> Corpus:
    """Make every word that occurs a term. Most `settings` must be the model's `defaults`."""
    tokens, offsets, terms = words.ids, words.offsets, words.lexicon.strings
    for name, value in vars(settings).items():
        if name not in _SETTINGS_OF_COUNTS and value != getattr(defaults, name):
            raise InputError(f"{name} cannot change text that is already counted. Leave it out.")
    if len(set(terms)) < len(terms):
        repeated = next(term for term, n in collections.Counter(terms).items() if n > 1)
        raise InputError(f"The term {repeated!r} is listed twice. Give each column its own name.")
    counts = np.bincount(tokens, minlength=len(terms))
    order = np.argsort(-counts, stable=True)[: np.count_nonzero(counts)]
    renumbered = np.zeros(len(terms), np.int32)
    renumbered[order] = np.arange(len(order))
    tokens, terms = renumbered[tokens], [terms[index] for index in order]
    lowercase = all(term == term.lower() for term in terms)
    vocabulary = Vocabulary(
        terms=tuple(terms),
        counts=counts[order],
        is_stop=mark_stop_words(
            terms, STOP_WORDS | {word.strip().lower() for word in settings.extra_stop_words}
        ),
        leads_name=np.zeros(len(terms)),
        phrases=tuple(sorted((t for t in terms if " " in t), key=lambda t: -t.count(" "))),
        settings=dataclasses.replace(settings, lowercase=lowercase),
    )
    return Corpus.without_text(tokens, offsets, vocabulary)
