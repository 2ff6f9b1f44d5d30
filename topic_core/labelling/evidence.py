"""What each document says about each name, and how far to believe it."""

from typing import NamedTuple

import numpy as np
import scipy.sparse
from jaxtyping import Float
from scipy.special import expit

from topic_core.labelling.settings import LabelSettings

_STEEPNESS = 16  # a blend of the two ways is worse than either
_Table = Float[np.ndarray, "document category"]
_PRIOR_DOCUMENTS = 10  # that use a name in the plainest way, so that a few real ones decide nothing


class Signals(NamedTuple):
    """A corpus, as the labelling model sees it."""

    encoder_vectors: Float[np.ndarray, "document meaning"]  # of no width without an encoder
    corpus_vectors: Float[np.ndarray, "document dim"]  # learned from the corpus alone
    terms: scipy.sparse.csr_array  # documents x terms, with rows of unit length
    lengths: Float[np.ndarray, "document"]
    by_encoder: _Table  # nearness to each name, on any scale; a column of zeros says nothing
    by_corpus: _Table  # the same by the corpus's vectors
    name_words: _Table  # how much of the name's wording the document has, from 0 to 1
    mentions: _Table  # uses of the name and its seeds
    anchors: _Table  # those, and in part the uses of related terms
    approximate: bool = False  # the encoder's vectors are made from terms, as the corpus's are

    def corpus_weight(self, settings: LabelSettings) -> float:
        """Return the weight of `by_corpus`, where that of `by_encoder` is 1."""
        return settings.corpus_weight if self.by_encoder.any() and not self.approximate else 1


def nearness(signals: Signals, settings: LabelSettings) -> _Table:
    """Combine the signs that a document is about a name, at a standard deviation of 1."""
    by_encoder, by_corpus = contrasted(signals.by_encoder), contrasted(signals.by_corpus)
    meaning = scaled(by_encoder + signals.corpus_weight(settings) * by_corpus)
    # Words are evened out by half, as a rare one would otherwise outweigh all else.
    return scaled(meaning + settings.name_word_weight * contrasted(signals.name_words, 0.5))


def contrasted(scores: _Table, power: float = 1.0) -> _Table:
    """Remove what all documents, and all names, have in common, and even out the names' spreads."""
    scores = scores - scores.mean(0)
    informed = scores.any(0)
    if informed.sum() > 1:
        scores = (scores - scores[:, informed].mean(1, keepdims=True)) * informed
    return scaled(scores / (scores.std(0) + 1e-9) ** power)


def scaled(scores: _Table) -> _Table:
    return (scores / (scores.std() + 1e-9)).astype(np.float32)


def mention_odds(mentioned: _Table, labels: _Table) -> Float[np.ndarray, "category"]:
    """Return the log of how much oftener a category's documents mention it than others do.

    That is high for "japan", and low for "world", which sport uses as much as foreign news does.
    """
    usual = mentioned.mean(0) + 1e-9
    inside, outside = (
        ((share * mentioned).sum(0) + usual) / (share.sum(0) + 1) for share in (labels, 1 - labels)
    )
    return np.maximum(np.log(inside / outside), 0)


def burstiness(mentions: _Table, lengths: np.ndarray) -> Float[np.ndarray, "category"]:
    """Return how much fewer documents hold a name than if its uses fell at random, from 0 to 1.

    A text that is about Japan says so again and again. One that says "good" says it in passing.
    """
    sizes, documents = np.unique(lengths, return_counts=True)
    by_chance = documents @ -np.expm1(-np.outer(sizes / lengths.sum(), mentions.sum(0)))
    return np.maximum(by_chance - (mentions > 0).sum(0), 0) / (by_chance + _PRIOR_DOCUMENTS)


def anchoring(
    signals: Signals, themes: _Table, settings: LabelSettings
) -> Float[np.ndarray, "category"]:
    """Return how far each category is to go by mentions rather than by meaning, from 0 to 1.

    It does where `themes`, the labels by meaning, put elsewhere the documents that dwell on its
    name. Then it cuts across the corpus's themes, or is a small part of one. The names of one list
    tend to be alike in that, so a category has the list's conflict and half of any excess.
    """
    named = signals.mentions > 0
    alone = named & (named.sum(1, keepdims=True) == 1)
    missed = (alone * (1 - themes)).sum(0) / (alone.sum(0) + _PRIOR_DOCUMENTS)
    missed += settings.lone_miss / themes.shape[1] ** 2  # with few rivals there is no elsewhere
    conflict = missed * burstiness(signals.mentions, signals.lengths)
    usual = np.average(conflict, weights=how_known(signals) + 1e-9)
    pooled = np.maximum((conflict + usual) / 2, usual)
    return expit(_STEEPNESS * np.log(pooled / settings.anchor_threshold + 1e-9)).astype(np.float32)


def spelled_out(mentions: _Table, near: _Table) -> Float[np.ndarray, "category"]:
    """Return the share of a name's n nearest documents that are among the n that use it."""
    named = mentions > 0
    pairs = zip(named.T, near.T, strict=True)
    hits = [uses[np.argsort(-scores)[: uses.sum()]].sum() for uses, scores in pairs]
    return (hits / (named.sum(0) + 1)).astype(np.float32)


def how_known(signals: Signals) -> Float[np.ndarray, "category"]:
    """Return near 1 for a name that enough documents use to show what it stands for, else less."""
    documents = (signals.mentions > 0).sum(0)
    return documents / (documents + _PRIOR_DOCUMENTS)
