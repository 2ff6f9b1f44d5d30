"""SeaNMF's topics in the terms that the findings and the report take from either model."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from seanmf_jax.model import Model, Training
from topic_core.findings.view import Curve, TopicView, View
from topic_core.labelling.documents import Labelling

_FEW_TOPICS = 24  # with more, the map has no room for further terms
_CURVE_POINTS = 500
_REMEDIES = {
    "few documents": "Ask for fewer topics.",
    "overlap": "Take its size as rough. If the two are one subject, ask for fewer topics.",
    "vague": "Ask for fewer topics or, if its terms are filler, make them extra stop words.",
    "mixed": "It may be a catch-all. Read its documents before you rely on its size.",
}
_SCORES = {
    "held_out_agreement": "held-out agreement",
    "held_out_npmi": "held-out NPMI",
    "pmi": "the paper's PMI",
    "stability": "stability",
    "score": "score",
}


def make_view(model: Model, documents: Labelling, notes: Sequence[str] = (), **fields: Any) -> View:
    """`fields` are the rest of a `View`."""
    factor, rows = model.learned.term_factor, np.full(len(model.vocabulary), -1)
    rows[model.term_ids] = np.arange(len(model.term_ids))

    def topic_view(index: int) -> TopicView:
        top, name = model.learned.top_terms[index], model.names[index]
        strengths = factor[top, index] / max(factor[top, index].max(initial=0), 1e-20)
        further = model.further_terms(index) if len(model.names) <= _FEW_TOPICS else []
        return TopicView(
            name, model.spelled(top), strengths.tolist(), further, {}, numbered=name.isdecimal()
        )

    return View(
        model="DML-SeaNMF" if model.config.refine else "SeaNMF",
        topics=list(map(topic_view, range(len(model.names)))),
        strength="its weight in the topic, as a share of the heaviest term's",
        remedies=_REMEDIES,
        curves=list(_curves(model.training)),
        notes=notes,
        vocabulary=model.vocabulary,
        vectors=lambda ids: np.sqrt(factor[rows[ids]]) * (rows[ids] >= 0)[:, None],
        leanings=lambda ids: model.learned.leanings[rows[ids]] * (rows[ids] >= 0)[:, None],
        documents=documents,
        scoped=False,
        **fields,
    )


def _curves(training: Training) -> Iterator[Curve]:
    if len(losses := training.losses):
        steps = np.unique(np.linspace(0, len(losses) - 1, _CURVE_POINTS).astype(int))
        yield Curve(
            "Training loss",
            "Iteration",
            "Loss",
            (steps + 1).tolist(),
            {"loss": losses[steps].tolist()},
        )
    if training.refinement and (rounds := training.refinement.rounds):
        moves = [f"{r['move']}{'' if r['accepted'] else ' (refused)'}" for r in rounds]
        yield Curve("Refinement", "Move", "Score", moves, _scores(rounds))
    if curve := training.topic_curve:
        counts = [point["num_topics"] for point in curve]
        yield Curve("Choosing the number of topics", "Topics", "Score", counts, _scores(curve))


def _scores(points: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    known = ((key, title) for key, title in _SCORES.items() if key in points[0])
    return {title: [point.get(key) for point in points] for key, title in known}
