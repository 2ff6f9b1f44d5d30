"""Propose topics for the documents that the names do not cover."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from cate_jax.config import Config
from cate_jax.embedding.space import Space
from cate_jax.labelling.features import Features
from cate_jax.selection.candidates import cosine_lead, find_candidates
from cate_jax.selection.ranking import rank_terms
from topic_core import Category, find_mentions
from topic_core.arrays.vectors import spherical_clusters, unit_rows
from topic_core.labelling.documents import Labelling

_LEAST_PASSAGES = 5


class Proposal(NamedTuple):
    """A topic that has no name yet. Its first term would do as one."""

    terms: list[str]
    rows: Int[np.ndarray, "document"]  # of the input, from 0; on a large corpus, a sample

    def __repr__(self) -> str:
        return f"{', '.join(self.terms)} ({len(self.rows):,} documents)"


def propose_topics(
    space: Space,
    categories: Sequence[Category],
    labelling: Labelling,
    count: int,
    config: Config,
) -> list[Proposal]:
    """Cluster the passages that are out of scope, and mine each cluster against the categories.

    The clusters that lie furthest out of scope, and are largest, come first.
    """
    mentions = find_mentions(space.corpus, categories)
    features = Features(space.passages, space.passage_documents, space.trained, mentions)
    candidates, documents = find_candidates(features), features.documents
    vectors = space.passage_vectors[features.rows]
    outside = 1 - labelling.in_scope[documents].astype(np.float32)
    vectors = unit_rows(vectors - vectors.mean(0))
    clusters = spherical_clusters(
        vectors, outside * ~labelling.is_labelled[documents], count, config.seed, rounds=25
    )
    clusters = clusters[:, np.count_nonzero(clusters, axis=0) >= _LEAST_PASSAGES]
    centres = unit_rows(clusters.T @ vectors)
    # A cluster is uncovered as far as all passages near it are, and not just its members.
    nearness = np.maximum(vectors @ centres.T, 0) ** 4
    uncovered = outside @ nearness / (nearness.sum(0) + 1e-9)
    order = np.argsort(-(uncovered**2) * np.sqrt(clusters.sum(0)))

    known = labelling.probabilities[documents]
    labels = np.hstack([clusters[:, order], known]).astype(np.float32)
    near = cosine_lead(space.word_vectors[candidates.ids] @ unit_rows(labels.T @ vectors).T)
    fitness = near**config.closeness_weight * (candidates.holds_name < 0)[:, None]
    lists = rank_terms(
        candidates, labels, fitness, space.specificity, config.num_terms, config.pure_enough
    )
    return [
        Proposal([space.vocabulary.terms[t] for t in terms], np.unique(documents[members > 0]))
        for terms, members in zip(lists, labels.T[: len(order)], strict=False)
        if terms
    ]
