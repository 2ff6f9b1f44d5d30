"""Count where the names and the candidate terms occur."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Float, Int

from cate_jax.candidates import coordinations, listable_terms
from topic_core import Corpus, InputError, Mentions

_LEAST_PASSAGES = 3


@dataclasses.dataclass(frozen=True)
class Occurrences:
    """Where the names and the candidate terms occur. None of it depends on the vectors."""

    corpus: Corpus
    mentions: Sequence[Mentions]
    ids: Int[np.ndarray, "candidate"]  # in the vocabulary
    passages: scipy.sparse.csr_array  # candidate x passage: 1 where it occurs, even in a phrase
    counts: scipy.sparse.csr_array  # passage x vocab
    mentioned: Float[np.ndarray, "passage category"]
    with_name: Float[np.ndarray, "candidate category"]  # share of its passages that hold the name
    coordinated: Bool[np.ndarray, "candidate category"]
    holds_name: Int[np.ndarray, "candidate"]  # the category whose name is in the phrase, or -1
    barred: Bool[np.ndarray, "candidate category"]  # not to be listed, or used as a marker


def count_occurrences(
    corpus: Corpus,
    mentions: Sequence[Mentions],
    barred: Bool[np.ndarray, "vocab category"] | None = None,
) -> Occurrences:
    vocabulary = corpus.vocabulary
    counts = corpus.document_term()
    by_term = (counts @ vocabulary.contains).T.tocsr()
    by_term.data[:] = 1
    spread = np.diff(by_term.indptr)
    ids = np.flatnonzero(listable_terms(vocabulary, mentions) & (spread >= _LEAST_PASSAGES))
    passages = by_term[ids]

    is_mention = np.zeros((len(vocabulary), len(mentions)), np.float32)
    for category, found in enumerate(mentions):
        is_mention[found.terms, category] = 1
    mentioned = counts @ is_mention
    named = (mentioned > 0).astype(np.float32)
    joined = coordinations(corpus, [found.seeds for found in mentions])[ids]
    return Occurrences(
        corpus=corpus,
        mentions=mentions,
        ids=ids,
        passages=passages,
        counts=counts,
        mentioned=mentioned,
        with_name=(passages @ (named / np.maximum(named.sum(1, keepdims=True), 1)) + 1)
        / (spread[ids, None] + 3).astype(np.float32),
        coordinated=joined >= np.maximum(0.005 * vocabulary.counts[ids, None], 2),
        holds_name=np.where(is_mention[ids].any(1), is_mention[ids].argmax(1), -1),
        barred=np.zeros((len(ids), len(mentions)), bool) if barred is None else barred[ids],
    )


def require_candidates(found: Occurrences) -> None:
    if len(found.ids) < 2 * len(found.mentions):
        raise too_small(f"only {len(found.ids)} terms in {_LEAST_PASSAGES} documents or more")


def too_small(what_is_left: str) -> InputError:
    return InputError(
        "The corpus is too small to learn from: without stop words and rare terms, it has "
        f"{what_is_left}. Add text (some hundreds of documents at least), or lower min_count."
    )
