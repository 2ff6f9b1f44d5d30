"""Which rows a person should check next: some at random, and some that would teach the most."""

import math
from typing import Any

import numpy as np
from jaxtyping import Int

from topic_core.arrays.vectors import spherical_clusters, unit_rows
from topic_core.findings.examples import usual_length
from topic_core.findings.view import View
from topic_core.findings.wording import clip
from topic_core.labelling.verdicts import NONE, drawing_order
from topic_core.text.tf_idf import document_frequencies, inverse_frequencies, tf_idf

_RANDOM_SHARE = 0.5
_POOL_ROWS, _POOL_TOKENS = 3000, 600_000
_TEXT_LENGTH = 2000  # characters


def suggestion_table(view: View, count: int) -> dict[str, Any]:
    """Return the columns of `to_check.csv`. The two kinds are mixed, so its top will do too."""
    documents = view.documents
    done = documents.review.verdicts.rows if documents.review else np.zeros(0, np.int64)
    order = drawing_order(documents.has_words)
    order = order[~np.isin(order, done)]
    random = order[: math.ceil(_RANDOM_SHARE * count)]
    teaching = (
        _informative(view, order[len(random) :][:_POOL_ROWS], count - len(random))
        if view.has_text
        else random[:0]
    )
    random = order[~np.isin(order, teaching)][: count - len(teaching)]
    places = np.argsort(
        np.r_[np.linspace(0, 1, len(random)), np.linspace(0, 1, len(teaching))], stable=True
    )
    rows = np.r_[random, teaching][places].tolist()
    return {
        "row": rows,
        "categories": [""] * len(rows),
        "suggested": [documents.joined_categories(row) or NONE for row in rows],
        "drawn": np.where(places < len(random), "at random", "to teach").tolist(),
        "text": [clip(view.text(row), _TEXT_LENGTH) for row in rows],
    }


def _informative(view: View, pool: np.ndarray, count: int) -> Int[np.ndarray, "chosen"]:
    """Cluster the rows that the model is unsure of, and take one from the middle of each cluster.

    Every category gets about as many, since a small one has the most to gain.
    """
    documents = view.documents
    pool = pool[documents.topic[pool] >= 0]
    if count < 1 or not len(pool):
        return pool[:0]
    pool = pool[: max(int(_POOL_TOKENS / usual_length(view)), 3 * count)]
    corpus = view.take(pool)
    counts = corpus.document_term()
    frequencies = document_frequencies(counts)
    used = np.flatnonzero(frequencies)
    terms = tf_idf(counts, inverse_frequencies(frequencies, len(pool), smoothing=1))[:, used]
    parts = unit_rows(terms @ view.vectors(used)), view.meanings(corpus, pool)
    vectors = unit_rows(np.hstack([unit_rows(part - part.mean(0)) for part in parts]))
    chance, nearest = view.weigh(pool, corpus).max(1), documents.topic[pool]
    doubt = (chance * (1 - chance)) ** 2 + 1e-9
    doubt /= np.bincount(nearest, doubt)[nearest]
    members = spherical_clusters(vectors, doubt, count, seed=0)
    typical = (
        (1 + vectors @ unit_rows(members.T @ vectors).T) * (members > 0) * doubt[:, None] ** 0.1
    )
    return pool[np.unique(typical.argmax(0)[members.any(0)])]
