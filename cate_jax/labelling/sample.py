"""Count where the names and the candidate terms occur."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Float, Int

from cate_jax.selection.candidates import listable_terms
from topic_core import Corpus, InputError, Mentions
from topic_core.text.passages import Passages

_LEAST_PASSAGES = 3
_MOST_TOKENS, _MOST_PASSAGES = 2**23, 2**18  # of a sample
_NAMED_PASSAGES = 300  # that a sample has of each category, if the corpus does


@dataclasses.dataclass(frozen=True)
class Occurrences:
    """Where the names and the candidate terms occur. None of it depends on the vectors."""

    rows: Int[np.ndarray, "passage"] | slice  # which of all the passages were counted
    corpus: Corpus  # those passages
    mentions: Sequence[Mentions]
    ids: Int[np.ndarray, "candidate"]  # in the vocabulary
    passages: scipy.sparse.csr_array  # candidate x passage: 1 where it occurs, even in a phrase
    counts: scipy.sparse.csr_array  # passage x vocab
    mentioned: Float[np.ndarray, "passage category"]
    with_name: Float[np.ndarray, "candidate category"]  # share of its passages that hold the name
    holds_name: Int[np.ndarray, "candidate"]  # the category whose name is in the phrase, or -1
    barred: Bool[np.ndarray, "candidate category"]  # not to be listed, or used as a marker


def count_occurrences(
    spans: Passages,
    mentions: Sequence[Mentions],
    barred: Bool[np.ndarray, "vocab category"] | None = None,
) -> Occurrences:
    """Count in all the passages, or in a sample of a large corpus."""
    rows = sample_passages(spans, mentions)
    corpus = spans.read(rows)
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
    return Occurrences(
        rows=rows,
        corpus=corpus,
        mentions=mentions,
        ids=ids,
        passages=passages,
        counts=counts,
        mentioned=mentioned,
        with_name=(passages @ (named / np.maximum(named.sum(1, keepdims=True), 1)) + 1)
        / (spread[ids, None] + 3).astype(np.float32),
        holds_name=np.where(is_mention[ids].any(1), is_mention[ids].argmax(1), -1),
        barred=np.zeros((len(ids), len(mentions)), bool) if barred is None else barred[ids],
    )


def sampled_share(spans: Passages) -> float:
    return min(_MOST_TOKENS / max(spans.lengths.sum(), 1), _MOST_PASSAGES / max(len(spans), 1), 1)


def sample_passages(
    spans: Passages, mentions: Sequence[Mentions] = ()
) -> Int[np.ndarray, "passage"] | slice:
    """Choose passages at random from a large corpus, and more of those that use a rare name."""
    share = sampled_share(spans)
    if share >= 1:
        return slice(None)
    lots = np.random.default_rng(0).random(len(spans), np.float32)
    chosen, vocabulary = lots < share, spans.corpus.vocabulary
    for mention in mentions:
        if share * vocabulary.counts[mention.terms].sum() < 4 * _NAMED_PASSAGES:
            terms = np.isin(np.arange(len(vocabulary)), mention.terms)
            named = np.flatnonzero(spans.count(terms))
            chosen[named[np.argsort(lots[named])[:_NAMED_PASSAGES]]] = True
    return np.flatnonzero(chosen)


def require_candidates(found: Occurrences) -> None:
    if len(found.ids) < 2 * len(found.mentions):
        raise too_small(f"only {len(found.ids)} terms in {_LEAST_PASSAGES} documents or more")


def too_small(what_is_left: str) -> InputError:
    return InputError(
        "The corpus is too small to learn from: without copies, stop words and rare terms, it "
        f"has {what_is_left}. Add text (some hundreds of documents at least), or lower min_count."
    )
