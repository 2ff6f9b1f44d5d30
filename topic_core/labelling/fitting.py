"""Fit the labelling model to a corpus, in two passes that share one compiled loop.

1. By meaning alone. That shows, for each category, what its mentions are worth.
2. With meaning and mentions so weighed. That gives the labels.
"""

from typing import Any, NamedTuple

import jax
import numpy as np
import scipy.sparse
from jaxtyping import Float
from scipy.special import expit, softmax

from topic_core.arrays.shapes import bucket, pad_rows, pad_to
from topic_core.arrays.sparse import LANES, SparseMatrix
from topic_core.arrays.vectors import unit_rows, whitened
from topic_core.labelling.evidence import (
    Signals,
    anchoring,
    how_known,
    mention_odds,
    nearness,
    scaled,
    spelled_out,
)
from topic_core.labelling.graph import neighbour_graph, spread_scores
from topic_core.labelling.model import ABSENT, Problem, State, Weights, settle
from topic_core.labelling.scope import estimate_scope
from topic_core.labelling.settings import LabelSettings


class Labels(NamedTuple):
    """The labelling model's verdict on a corpus."""

    probabilities: Float[np.ndarray, "document category"]  # given that it has a category
    in_scope: Float[np.ndarray, "document"]  # that it has one
    members: Float[np.ndarray, "document category"]  # the labels of those that show what it is
    anchoring: Float[np.ndarray, "category"]  # 0 where it went by meaning, 1 by mentions
    needs_name: Float[np.ndarray, "category"]  # how far its documents can be expected to use it
    nearness: Float[np.ndarray, "document category"]  # to the names, in standard deviations


def label_corpus(signals: Signals, settings: LabelSettings, seed: int = 0) -> Labels:
    """Label documents from their signals alone."""
    parts = (signals.encoder_vectors, signals.corpus_vectors)
    encoded, learned = (unit_rows(part - part.mean(0)) for part in parts)
    joint = np.hstack([encoded, learned * (settings.corpus_share if encoded.size else 1)])
    graph = neighbour_graph(joint, settings.neighbours, seed)
    vectors = whitened(joint, settings.mixture_dimension)

    near = nearness(signals, settings)
    around = scaled(spread_scores(graph, near, settings.spread))
    # Neighbours share a subject, but seldom a mood. They count as far as their nearness agrees.
    agreement = max(np.mean(near * (graph @ near)), 0)
    smooth = (agreement / settings.smooth_agreement) ** settings.smooth_power
    meaning = settings.meaning_weight * near
    meaning += settings.spread_weight * (smooth * around + max(1 - smooth, 0) * near)
    typical = expit(around)
    passes = _Passes(vectors, signals.terms, graph, near.shape[1], smooth, settings)
    themes = softmax(passes.run(settings.first_sharpness * meaning, meaning, typical), 1)

    anchored = anchoring(signals, themes, settings)
    mentioned = signals.mentions / (signals.mentions + 1)
    mentioned *= settings.mention_weight * mention_odds(mentioned, themes)
    # Where a name is hardly used, the documents nearest to it stand in for those that use it.
    stand_ins = (1 - how_known(signals)) ** 3 * np.maximum(around - settings.clearly_near, 0)
    anchors = np.sqrt(signals.anchors + stand_ins)
    evidence = (1 - anchored) * (meaning + mentioned) + anchored * settings.anchor_weight * anchors
    # A category of which nothing is known must not win documents by drifting.
    evidence += ABSENT * ~(near.any(0) | anchors.any(0) | ~near.any())
    holds_name = np.minimum(anchors, 1)
    by_anchors = (holds_name + 1e-3) ** (settings.anchor_power * anchored)
    influence = typical ** (1 - anchored) * by_anchors
    start = evidence + (1 - anchored) * (settings.first_sharpness - 1) * meaning
    labels = softmax(passes.run(start, evidence, influence), 1)

    in_scope = estimate_scope(signals, unit_rows(joint), graph, labels, anchored, settings)
    # If almost all of a name's nearest documents use it, one that does not is about a neighbour.
    needs_name = np.maximum(
        anchored, spelled_out(signals.mentions, around) ** settings.spelled_power
    )
    members = labels * (1 - needs_name * (1 - holds_name)) ** settings.anchor_power
    members *= np.maximum(in_scope[:, None], typical) ** (1 - anchored)
    return Labels(labels, in_scope, members, anchored, needs_name, near)


class _Passes:
    """Runs the model on one corpus, padded to shapes that similar corpora share."""

    def __init__(
        self,
        vectors: np.ndarray,
        terms: scipy.sparse.csr_array,
        graph: scipy.sparse.csr_array,
        categories: int,
        smooth: float,
        settings: LabelSettings,
    ) -> None:
        rows = bucket(len(vectors))
        self.shape, self.rounds = (
            (rows, LANES * bucket(-(-max(categories, 2 * LANES) // LANES))),
            settings.rounds,
        )
        self.weights = Weights(
            mixture=float(settings.mixture_weight),
            words=float(settings.word_weight),
            neighbours=float(settings.neighbour_weight * smooth),
            size=float(settings.size_weight),
        )
        size = (rows, bucket(terms.shape[1]))
        by_terms = jax.device_put(SparseMatrix.end_to_end([terms], size))
        self.fixed: tuple[Any, ...] = (
            jax.device_put(pad_rows(vectors, rows)),
            by_terms,
            by_terms.squared(),
            jax.device_put(SparseMatrix.end_to_end([graph], (rows, rows))),
        )

    def run(self, start: np.ndarray, evidence: np.ndarray, influence: np.ndarray) -> np.ndarray:
        """Return the logits that the rounds lead to."""
        tables = zip((start, evidence, influence), (ABSENT, ABSENT, 0), strict=True)
        padded: list[Any] = [pad_to(t.astype(np.float32), self.shape, blank) for t, blank in tables]
        problem = Problem(*padded[1:], *self.fixed)
        logits = np.asarray(settle(State(padded[0]), problem, self.weights, self.rounds).logits)
        return logits[: len(start), : start.shape[1]]
