"""The SeaNMF authors' two files: documents as term numbers, and the terms."""

import os
from collections.abc import Iterable

import numpy as np

from seanmf_jax.config import TEXT_SETTINGS
from topic_core.errors import InputError
from topic_core.paths import user_path
from topic_core.reading.files import read_text, split_lines
from topic_core.text.corpus import Corpus
from topic_core.text.count_matrix import counted_corpus
from topic_core.text.settings import TextSettings
from topic_core.text.words.lexicon import Words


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
    words = Words.unordered(terms, tokens, np.cumsum([0, *map(len, documents)]))
    return counted_corpus(words, settings, TEXT_SETTINGS)
