"""CatE's topics in the terms that the findings and the report take from either model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cate_jax.embedding.space import Space
from cate_jax.selection.topics import Topic, specificity_bands
from cate_jax.selection.warnings import REMEDIES
from topic_core.arrays.vectors import unit_rows
from topic_core.findings.view import Curve, TopicView, View
from topic_core.labelling.documents import Labelling


def make_view(
    space: Space,
    topics: Mapping[str, Topic],
    documents: Labelling,
    losses: list[float],
    **fields: Any,
) -> View:
    """`fields` are the rest of a `View`."""

    def topic_view(name: str, topic: Topic) -> TopicView:
        known = space.vocabulary.index
        ids = [known[term] for term in (*topic.terms, *topic.mentions) if term in known]
        vectors = space.word_vectors[ids]
        cosines = np.clip(vectors[: len(topic.terms)] @ unit_rows(vectors.sum(0)), 0, 1).tolist()
        bands = specificity_bands(topic, space.vocabulary, space.specificity, 4, 5)
        terms = (topic.terms, cosines, topic.further_terms)
        return TopicView(name, *terms, topic.mentions, bands=bands, warnings=topic.warnings)

    epochs = list(range(1, len(losses) + 1))
    return View(
        model="CatE",
        notice=space.notice,
        topics=[topic_view(name, topic) for name, topic in topics.items()],
        strength="how near it lies to the middle of the topic's name and terms (a cosine)",
        remedies=REMEDIES,
        curves=[Curve("Training loss", "Epoch", "Loss per word", epochs, {"loss": losses})],
        vocabulary=space.vocabulary,
        vectors=lambda ids: space.centred_vectors[ids],
        documents=documents,
        scoped=True,
        **fields,
    )
