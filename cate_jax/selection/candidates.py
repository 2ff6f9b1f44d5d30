"""Which terms may be listed under a category, whatever the rule that ranks them."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Float, Int

from cate_jax.labelling.features import Features, Meanings
from topic_core import Mentions, Vocabulary
from topic_core.errors import InputError

_LEAST_PASSAGES = 3
_UNREAD = 0.05  # the closeness of a term that the encoder does not know, or has not read


@dataclasses.dataclass(frozen=True, eq=False)
class Candidates:
    """The terms that may be listed, and where they occur. None of it depends on the vectors."""

    features: Features
    ids: Int[np.ndarray, "candidate"]  # in the vocabulary
    passages: scipy.sparse.csr_array  # candidate x passage: 1 where it occurs, even in a phrase
    with_name: Float[np.ndarray, "candidate category"]  # share of its passages that hold the name
    holds_name: Int[np.ndarray, "candidate"]  # the category whose name is in the phrase, or -1
    barred: Bool[np.ndarray, "candidate category"]  # not to be listed, or to guide training


def find_candidates(
    features: Features, barred: Bool[np.ndarray, "vocab category"] | None = None
) -> Candidates:
    listable = listable_terms(features.vocabulary, features.mentions)
    ids = np.flatnonzero(listable & (features.frequencies >= _LEAST_PASSAGES))
    passages = features.counts.T.tocsr()[ids].sign()
    named = (features.mentioned > 0).astype(np.float32)
    together = passages @ (named / np.maximum(named.sum(1, keepdims=True), 1))
    is_mention = features.is_mention[ids].toarray()
    return Candidates(
        features=features,
        ids=ids,
        passages=passages,
        with_name=(together + 1) / (features.frequencies[ids, None] + 3).astype(np.float32),
        holds_name=np.where(is_mention.any(1), is_mention.argmax(1), -1),
        barred=np.zeros(is_mention.shape, bool) if barred is None else barred[ids],
    )


def require_enough(candidates: Candidates) -> Candidates:
    if (count := len(candidates.ids)) < 2 * len(candidates.features.mentions):
        raise too_small(f"only {count} terms in {_LEAST_PASSAGES} documents or more")
    return candidates


def too_small(what_is_left: str) -> InputError:
    return InputError(
        "The corpus is too small to learn from: without copies, stop words and rare terms, it "
        f"has {what_is_left}. Add text (some hundreds of documents at least), or lower min_count."
    )


def listable_terms(
    vocabulary: Vocabulary, mentions: Sequence[Mentions]
) -> Bool[np.ndarray, "vocab"]:
    """Rule out stop words, single letters, first names, and the words of the names and seeds."""
    listable = ~vocabulary.is_stop & (vocabulary.leads_name < _usual_lead(vocabulary) * 0.4 + 0.6)
    listable &= np.array([len(term) > 1 or not term.isascii() for term in vocabulary.terms])
    seeds = [set(vocabulary.stems[seed]) for mention in mentions for seed in mention.seeds]
    seeds += [{vocabulary.stems[word[0]][0] for word in mention.name_words} for mention in mentions]
    seed_stems = set().union(*seeds)
    for index, stems in enumerate(vocabulary.stems):
        if seed_stems.issuperset(stems) and any(seed.issuperset(stems) for seed in seeds):
            listable[index] = False
    for mention in mentions:  # plurals and initials that the stemmer does not connect
        listable[[term for term in mention.terms if " " not in vocabulary.terms[term]]] = False
    return listable


def _usual_lead(vocabulary: Vocabulary) -> float:
    """Near 0 in prose. In Headline Case every word leads a capital, and that says nothing."""
    return float(np.average(vocabulary.leads_name, weights=vocabulary.counts + 1e-9))


def closeness(
    candidates: Candidates,
    meanings: Meanings,
    word_vectors: np.ndarray,
    category_vectors: np.ndarray,
) -> Float[np.ndarray, "candidate category"]:
    """Return how much nearer each candidate is to a category than to the others, from 0 up."""
    ids, cosines = candidates.ids, meanings.term_cosines
    learned = cosine_lead(word_vectors[ids] @ category_vectors.T)
    return learned if cosines is None else np.sqrt(learned * (cosine_lead(cosines[ids]) + _UNREAD))


def cosine_lead(cosines: Float[np.ndarray, "term category"]) -> Float[np.ndarray, "term category"]:
    """Subtract the mean cosine with the other categories, and leave no less than a little.

    What all the categories share, such as being countries, then counts for none of them.
    """
    others = cosines.shape[1] - 1
    usual = (cosines.sum(1, keepdims=True) - cosines) / others if others else cosines.mean()
    return np.maximum(cosines - usual, 0) + 0.01
