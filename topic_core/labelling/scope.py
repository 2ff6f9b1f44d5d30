"""The chance that a document has any of the categories, when nobody says how much they cover.

Two small logistic models give it. Their weights were fitted once, on whole and partial lists of
names for many labelled corpora, and are the same for every corpus (see docs/labelling.md).

- Categories that go by meaning: the shape of the corpus tells what share the list covers, and
  each document's nearness tells whether it is in that share.
- Categories that go by mentions: each document's mentions tell by themselves.
"""

import numpy as np
import scipy.sparse
from jaxtyping import Float
from scipy.special import expit

from topic_core.arrays.vectors import unit_rows
from topic_core.labelling.evidence import Signals, burstiness, scaled
from topic_core.labelling.graph import spread_scores
from topic_core.labelling.settings import LabelSettings

_MOST_COVERED = 0.985  # even a complete list leaves out some texts that say nothing
_LEAST_COVERED = 0.005
_OPPOSITE, _OPPOSITE_WIDTH = -0.1, 0.03  # cosines
_LEAST_CORE = 0.3  # standard deviations, so that a name without a core divides by no zero

_Table = Float[np.ndarray, "document category"]


def estimate_scope(
    signals: Signals,
    vectors: Float[np.ndarray, "document dim"],
    graph: scipy.sparse.csr_array,
    labels: _Table,
    anchored: Float[np.ndarray, "category"],
    settings: LabelSettings,
) -> Float[np.ndarray, "document"]:
    """`vectors` have unit length, and `labels` divide each document among the categories.

    Nearness is compared here with other documents' nearness to the same name, and never with other
    names: a document can be nearer to one name than to the rest, and far from all of them.
    """

    def spread(table: np.ndarray) -> np.ndarray:
        return spread_scores(graph, table, settings.spread)

    def at_label(table: np.ndarray) -> Float[np.ndarray, "document"]:
        return np.broadcast_to(table, labels.shape)[np.arange(len(labels)), labels.argmax(1)]

    by_encoder, by_corpus = _standard(signals.by_encoder), _standard(signals.by_corpus)
    near = _standard(by_encoder + signals.corpus_weight(settings) * by_corpus)
    near = _standard(near + settings.name_word_weight * _standard(signals.name_words))
    around, corpus_around = _standard(spread(near)), _standard(spread(by_corpus))
    cosines = signals.by_encoder - signals.by_encoder.mean(0)
    encoder_around = scaled(spread(cosines)) if cosines.any() else around
    # A category's core is its documents that are clearly near its name.
    core = labels * np.maximum(around, 0) ** 2
    core /= core.sum(0) + 1e-6
    beside_core = at_label(near / (core * near).sum(0).clip(_LEAST_CORE)).clip(-1, 2)

    mentioned = at_label(signals.mentions / (signals.mentions + 1))
    lacks_name = 1 - np.minimum(signals.anchors, 1)
    named = signals.mentions > 0
    themes = unit_rows(spread(vectors))
    centres = unit_rows(core.T @ themes)
    explained = -np.log(1.01 - _explained(centres, themes))
    # Where neighbours agree closely, even a small part of the corpus stands out as a main theme.
    agreement = np.mean(near * (graph @ near))
    coverage = expit(0.84 + 1.97 * explained + 6.76 * named.any(1).mean() - 6.26 * agreement)
    lacks_subject = burstiness(signals.mentions, signals.lengths) * lacks_name
    rank = at_label(0.6 * encoder_around + 0.55 * corpus_around + 0.3 * near - 3 * lacks_subject)
    # A part of the corpus that lies opposite its category is a theme of its own, with no name.
    opposite = expit((_OPPOSITE - at_label(themes @ centres.T)) / _OPPOSITE_WIDTH)
    possible = 1 - np.clip(agreement, 0, 0.99) * opposite
    coverage = np.clip(coverage, _LEAST_COVERED, _MOST_COVERED * possible.mean())
    by_meaning = possible * with_mean(rank + 0.6 * mentioned + np.log(possible), coverage)

    by_mentions = expit(
        -4.01
        + 0.55 * at_label(np.sqrt(signals.anchors))
        + 2.46 * beside_core
        + 6.87 * named.any(1).mean()
        # A name that a large part of the corpus uses goes without saying in much of the rest.
        + 8.73 * at_label(named.mean(0) * lacks_name)
    )
    return by_meaning + at_label(anchored) * (by_mentions - by_meaning)


def with_mean(logits: Float[np.ndarray, "document"], mean: float) -> Float[np.ndarray, "document"]:
    """Return sigmoid(logits + b), for the b that gives this mean."""
    shift = 0.0
    for step in 2.0 ** np.arange(5, -12, -1):
        shift += step * np.sign(mean - expit(logits + shift).mean())
    return expit(logits + shift)


def _standard(table: _Table) -> _Table:
    return (table - table.mean(0)) / (table.std(0) + 1e-9)


def _explained(
    centres: Float[np.ndarray, "category dim"], vectors: Float[np.ndarray, "document dim"]
) -> float:
    """Return the variance along the cores' centres, over the most that so many directions can have.

    That is near 1 where the categories are the corpus's main themes.
    """
    gram = (vectors.T @ vectors).astype(float)
    along = np.trace(np.linalg.pinv(centres @ centres.T, 1e-5) @ centres @ gram @ centres.T)
    return min(along / (np.linalg.eigvalsh(gram)[::-1][: len(centres)].sum() + 1e-9), 1)
