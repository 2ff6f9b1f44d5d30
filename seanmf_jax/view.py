"""A SeaNMF model and the documents that it labelled, for the report."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from seanmf_jax.model import Model
from seanmf_jax.topics.ranking import heaviest
from topic_core.findings.view import TopicView, View
from topic_core.report.charts import Lines, Series, colour

if TYPE_CHECKING:
    from seanmf_jax.result import Result

_FURTHER_TERMS = 15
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


def view(
    model: Model,
    texts: Sequence[str | None] | None,
    labels: Sequence[str],
    confidence: np.ndarray,
    result: "Result | None" = None,
) -> View:
    """`result` is given where these are the documents that it was fitted on."""
    learned, spelled = model.learned, model.vocabulary.terms
    factor = learned.term_factor
    pulls = factor if learned.votes is None else learned.votes
    rows = np.full(len(spelled), -1)
    rows[model.term_ids] = np.arange(len(model.term_ids))

    def topic_view(index: int) -> TopicView:
        top, name = learned.top_terms[index], model.names[index]
        strengths = factor[top, index] / max(factor[top, index].max(initial=0), 1e-20)
        # With many topics, the map has no room for further terms.
        heavy = heaviest(factor[:, index], len(top) + _FURTHER_TERMS) if few else top
        further = heavy[~np.isin(heavy, top)]
        terms, others = ([spelled[i] for i in model.term_ids[own]] for own in (top, further))
        return TopicView(name, terms, strengths.tolist(), others, {}, numbered=name.isdecimal())

    few = len(model.names) <= 24
    return View(
        model="DML-SeaNMF" if model.config.refine else "SeaNMF",
        topics=list(map(topic_view, range(len(model.names)))),
        strength="its weight in the topic, as a share of the heaviest term's",
        remedies=_REMEDIES,
        curves=list(_curves(result)) if result else [],
        notes=result.notes if result else [],
        vocabulary=model.vocabulary,
        vectors=lambda ids: np.sqrt(factor[rows[ids]]),
        leanings=lambda ids: pulls[rows[ids]] * (rows[ids] >= 0)[:, None],
        labels=labels,
        confidence=confidence,
        in_scope=None,
        weigh=lambda _, corpus: model.transform(corpus),
        corpus=result.corpus if result else None,
        texts=texts,
    )


def _curves(result: "Result") -> Iterator[Lines]:
    losses = np.asarray(result.losses)
    steps = np.unique(np.linspace(0, len(losses) - 1, _CURVE_POINTS).astype(int))
    loss = [Series("loss", colour(0), losses[steps].tolist())]
    yield Lines("Training loss", "Iteration", "Loss", (steps + 1).tolist(), loss)
    if result.refinement and (rounds := result.refinement.rounds):
        moves = [f"{r['move']}{'' if r['accepted'] else ' (refused)'}" for r in rounds]
        yield Lines("Refinement", "Move", "Score", moves, _scores(rounds))
    if curve := result.topic_curve:
        counts = [point["num_topics"] for point in curve]
        yield Lines("Choosing the number of topics", "Topics", "Score", counts, _scores(curve))


def _scores(points: Sequence[dict[str, Any]]) -> list[Series]:
    known = [key for key in _SCORES if key in points[0]]
    return [
        Series(_SCORES[key], colour(index), [point.get(key) for point in points])
        for index, key in enumerate(known)
    ]
