"""Bring texts and word vectors of any origin to one vocabulary, and documents to one length."""

import os
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from jaxtyping import Float, Int

from cate_jax.embedding.space import Space
from cate_jax.embedding.word2vec_files import read_pretrained
from cate_jax.result import Result
from topic_core import Corpus, InputError, build_corpus, encode
from topic_core.arrays.vectors import unit_rows
from topic_core.text.building import with_terms
from topic_core.text.new_documents import in_vocabulary

WordVectors: TypeAlias = Float[np.ndarray, "vocab dim"] | str | os.PathLike[str] | Result | Space


def align(
    texts: Iterable[str | None] | Corpus, vectors: WordVectors, seeds: Sequence[str], dimension: int
) -> tuple[Corpus, Float[np.ndarray, "vocab dim"]]:
    """Return the corpus, and a unit vector or zeros for each of its terms."""
    if isinstance(vectors, Result | Space):
        space = (vectors.space if isinstance(vectors, Result) else vectors).with_terms(seeds)
        if isinstance(texts, Corpus):
            return in_vocabulary(texts, space.vocabulary), space.word_vectors
        return encode(texts, space.vocabulary), space.word_vectors
    if isinstance(vectors, str | os.PathLike):
        corpus = (
            with_terms(texts, seeds)
            if isinstance(texts, Corpus)
            else build_corpus(texts, keep=seeds)
        )
        table = read_pretrained(vectors, corpus.vocabulary, dimension)
    else:
        corpus, table = _checked_matrix(texts, vectors)
    # The classifier sees a phrase in place of its words. So give a phrase that has no vector the
    # sum of its words' vectors.
    parts = corpus.vocabulary.contains @ (unit_rows(table) * ~corpus.vocabulary.is_stop[:, None])
    return corpus, unit_rows(np.where(table.any(1, keepdims=True), table, parts))


def _checked_matrix(texts: object, vectors: np.ndarray) -> tuple[Corpus, np.ndarray]:
    if not (isinstance(texts, Corpus) and hasattr(vectors, "shape")):
        raise InputError(
            "Word vectors must be a CatE result, the path of a word2vec file, or a matrix. With a "
            "matrix, pass the topic_core.Corpus whose terms its rows stand for."
        )
    table, terms = np.asarray(vectors, np.float32), len(texts.vocabulary)
    if table.ndim != 2 or len(table) != terms or table.shape[1] < 2:
        raise InputError(
            f"The word vectors have the shape {table.shape}. Give a row for each of the corpus's "
            f"{terms:,} terms, with zeros where there is no vector."
        )
    if not np.isfinite(table).all():
        raise InputError("The word vectors hold NaN or infinity. Use zeros for a missing vector.")
    return texts, table


def pad_documents(
    corpus: Corpus, rows: Int[np.ndarray, "vocab"], max_length: int
) -> Int[np.ndarray, "document position"]:
    """Return each document's first `max_length` terms as row numbers, padded with -1.

    `rows` maps a term id to its row of the word vectors. Terms that it maps to -1 are skipped.
    """
    used = corpus.where(rows[corpus.tokens] >= 0)
    early = used.where(used.token_places() < max_length)
    padded = np.full((len(corpus), early.lengths.max(initial=1)), -1, np.int32)
    padded[early.token_documents(), early.token_places()] = rows[early.tokens]
    return padded
