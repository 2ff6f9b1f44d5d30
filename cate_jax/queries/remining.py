"""Mine new or corrected categories from the vectors that a model has."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from cate_jax.config import Config
from cate_jax.embedding.space import Space
from cate_jax.labelling.classifier import Classifier
from cate_jax.labelling.features import Features, Meanings
from cate_jax.model import Model
from cate_jax.selection.candidates import Candidates, find_candidates, require_enough
from cate_jax.selection.guide_terms import place_categories
from cate_jax.selection.mining import choose_topics, mine_topics, require_evidence
from cate_jax.selection.topics import Topic
from topic_core.categories.absent import refuse_slips
from topic_core.categories.mentions import find_mentions
from topic_core.categories.names import Category
from topic_core.forks import require_working_jax
from topic_core.labelling.documents import Labelling
from topic_core.labelling.fitting import Labels
from topic_core.progress import Timer
from topic_core.text.near_duplicates import variants

_ENOUGH_VERDICTS = 10


class Mined(NamedTuple):
    topics: tuple[Topic, ...]
    category_vectors: Float[np.ndarray, "category dim"]
    classifier: Classifier


def space_for(
    space: Space, categories: Sequence[Category], config: Config, known: Sequence[Category]
) -> Space:
    """Return the space `with_categories`. Those that were not `known` may be mistyped."""
    if config.check_spelling:
        refuse_slips(space.corpus, [category for category in categories if category not in known])
    return space.with_categories(categories)


def mine(
    space: Space,
    categories: Sequence[Category],
    config: Config,
    timer: Timer,
    rejected: Mapping[str, Sequence[str]] | None = None,
    excluded: Bool[np.ndarray, "vocab"] | None = None,
    learned: Mapping[Category, np.ndarray] | None = None,
) -> Mined:
    """Mine categories in the space that `space_for` gave, whether or not it was trained on them.

    `rejected` holds terms that a category must not list, and `excluded` those that none may.
    `learned` has the vectors of any categories that were trained.
    """
    require_working_jax()
    rejections = [list((rejected or {}).get(category.name, ())) for category in categories]
    with timer("prepare"):
        candidates, meanings = _prepared(space, categories, config, rejections, excluded)
        placed, _ = place_categories(candidates, meanings, space.word_vectors, config)
        vectors = np.stack(
            [(learned or {}).get(*pair) for pair in zip(categories, placed, strict=True)]
        )
    topics, classifier = mine_topics(space, candidates, meanings, vectors, config, timer)
    pairs = zip(topics, rejections, strict=True)
    return Mined(tuple(dataclasses.replace(t, rejected=r) for t, r in pairs), vectors, classifier)


def choose_again(model: Model, documents: Labelling) -> tuple[Topic, ...]:
    """Choose the terms for labels that verdicts have corrected. Eq. 12 knows no labels."""
    topics, space = model.details, model.space
    if model.config.selection == "rank_product":
        return topics
    categories, rejections = [t.category for t in topics], [t.rejected for t in topics]
    candidates, meanings = _prepared(space, categories, model.config, rejections, None)
    rows = candidates.features.documents
    chances, members = documents.probabilities[rows], documents.applies[rows].toarray()
    by_category = np.array([(topic.anchoring, topic.needs_name) for topic in topics]).T
    labels = Labels(
        chances, documents.in_scope[rows], members, by_category[0], by_category[1], chances
    )
    chosen = choose_topics(
        space, candidates, meanings, labels, model.category_vectors, model.config
    )
    confirmed = (
        (documents.review.verdicts.values == 1).sum(0) if documents.review else 0 * documents.sizes
    )
    return tuple(
        # Drift from the name no longer matters once enough verdicts show what is meant.
        dataclasses.replace(
            new,
            rejected=old.rejected,
            warnings=new.warnings
            + [w for w in old.warnings if w.kind == "drift" and count < _ENOUGH_VERDICTS],
        )
        for old, new, count in zip(topics, chosen, confirmed, strict=True)
    )


def _prepared(
    space: Space,
    categories: Sequence[Category],
    config: Config,
    rejections: Sequence[Sequence[str]],
    excluded: Bool[np.ndarray, "vocab"] | None,
) -> tuple[Candidates, Meanings]:
    barred = np.stack([variants(space.vocabulary, terms) for terms in rejections], axis=1)
    barred |= (~space.trained if excluded is None else ~space.trained | excluded)[:, None]
    mentions = find_mentions(space.corpus, categories)
    require_evidence(space.corpus, mentions, config, space.reads_names)
    features = Features(space.passages, space.passage_documents, space.trained, mentions)
    return require_enough(find_candidates(features, barred)), Meanings(
        features, space.meaning, categories
    )
