"""Ways in for text that is already counted: a count matrix, or the SeaNMF authors' two files."""

import collections
import dataclasses
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse

from seanmf_jax.config import TEXT_SETTINGS
from topic_core.arrays.counting import SPREAD
from topic_core.errors import InputError
from topic_core.paths import user_path
from topic_core.reading.files import read_text, split_lines
from topic_core.text.corpus import Corpus
from topic_core.text.settings import TextSettings
from topic_core.text.vocabulary import Vocabulary
from topic_core.text.words.stop_words import STOP_WORDS, mark_stop_words

Texts: TypeAlias = Iterable[str | None] | Corpus | scipy.sparse.sparray | np.ndarray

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


def read_counts(counts: Any, terms: Iterable[str]) -> tuple[scipy.sparse.csr_array, list[str]]:
    """Check a documents x terms matrix, such as `CountVectorizer` gives, and its column names."""
    terms = list(column_names(terms))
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
    return matrix.astype(np.float32), terms


def corpus_from_counts(
    counts: Any, terms: Iterable[str], settings: TextSettings = TEXT_SETTINGS
) -> Corpus:
    """Wrap a documents x terms matrix, such as `CountVectorizer` gives, and its column names."""
    matrix, terms = read_counts(counts, terms)
    matrix.sum_duplicates()
    uses = matrix.data.astype(np.int64)
    tokens, offsets = np.repeat(matrix.indices, uses), np.append(0, np.cumsum(uses))[matrix.indptr]
    # Word order is lost. In the matrix's order, a window would hold alphabetical neighbours. So
    # shuffle each row, by a hash of its contents, as equal rows must stay repeats of each other.
    owners = np.repeat(np.arange(matrix.shape[0]), np.diff(offsets))
    keys = (matrix @ np.random.default_rng(0).random(len(terms))).view(np.uint64)[owners]
    keys += (np.arange(len(tokens)) - offsets[owners]).astype(np.uint64)
    for _ in range(2):
        keys = (keys ^ keys >> 32) * SPREAD
    return _corpus(tokens[np.lexsort((keys, owners))], offsets, terms, settings)


def read_authors_corpus(
    path: str | os.PathLike[str], vocabulary_path: str | os.PathLike[str] | None = None
) -> Corpus:
    """Read `doc_term_mat.txt`, a line of term numbers a document, and the `vocab.txt` beside it."""
    path = user_path(path)
    lines = split_lines(read_text(path)[0])
    return corpus_from_numbers(lines, vocabulary_path or path.with_name("vocab.txt"))


def corpus_from_numbers(
    lines: Iterable[str],
    vocabulary_path: str | os.PathLike[str],
    settings: TextSettings = TEXT_SETTINGS,
) -> Corpus:
    """Decode documents whose words are line numbers, from 0, in a file of `term count` lines."""
    names = user_path(vocabulary_path)
    terms = [(line.split() or [""])[0] for line in split_lines(read_text(names)[0])]
    documents = [line.split() for line in lines]
    for number, document in enumerate(documents, start=1):
        for cell in document:
            if not cell.isdecimal() or int(cell) >= len(terms):
                raise InputError(
                    f"Line {number} of the corpus holds {cell[:40]!r}. Expected numbers from 0 to "
                    f"{len(terms) - 1}, one for each line of {names}."
                )
    tokens = np.array([int(cell) for document in documents for cell in document], np.int32)
    return _corpus(tokens, np.cumsum([0, *map(len, documents)]), terms, settings)


def _corpus(
    tokens: np.ndarray, offsets: np.ndarray, terms: list[str], settings: TextSettings
) -> Corpus:
    for name, value in vars(settings).items():
        if name not in _SETTINGS_OF_COUNTS and value != getattr(TEXT_SETTINGS, name):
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
    return Corpus.of_terms(tokens, offsets, vocabulary)
