"""Anchored CorEx (Gallagher et al., 2017), by its authors' package."""

import contextlib
from collections.abc import Sequence

import numpy as np
import scipy.sparse
from jaxtyping import Float

from experiments.papers.cate.baselines.text import Text
from experiments.papers.extras import require
from topic_core import Mentions

ANCHOR_STRENGTH = 4
ITERATIONS = 50


def anchored_corex(
    text: Text, mentions: Sequence[Mentions], topics: int, seed: int
) -> Float[np.ndarray, "vocab category"]:
    """Return the mutual information of each anchored topic with the terms that speak for it."""
    model = require("corextopic.corextopic").Corex(topics, max_iter=ITERATIONS, seed=seed)
    present = scipy.sparse.csr_matrix(
        text.content.without_empty().document_term() > 0, dtype=np.float64
    )
    # The package starts a topic from the mean of its anchors, which many rare ones would dilute.
    anchors = [
        np.union1d(mention.seeds, mention.terms[np.argmax(text.counts[mention.terms])]).tolist()
        for mention in mentions
    ]
    with contextlib.redirect_stdout(None):  # it would warn of the stop words' empty columns
        model.fit(present, anchors=anchors, anchor_strength=ANCHOR_STRENGTH)
    scores = model.mis * (model.alpha >= 1) * (model.sign > 0)
    return np.nan_to_num(scores[: len(mentions)].T)
