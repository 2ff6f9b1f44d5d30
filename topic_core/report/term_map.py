"""Place terms on a plane, so that near vectors lie near each other.

This is t-SNE in its exact form. On a few hundred points it is done long before a library that
approximates it has been imported.
"""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from topic_core.findings.view import View
from topic_core.report.chart_data import Point, Scatter

_EXACT_POINTS = 320  # any others are placed among their nearest
_MAP_TERMS = (240, 2000)  # with the next best terms, and at the most
_PERPLEXITY = 20
_STEPS = 150


def term_map(view: View) -> Scatter:
    """Lay out the topics' terms, with each topic's star amid its own."""
    depth = max(len(topic.terms) for topic in view.topics)
    depth = max(min(depth, _MAP_TERMS[1] // len(view.topics)), _MAP_TERMS[0] // len(view.topics), 1)
    entries = ranked_terms(view, depth)
    ids = view.ids([term for term, _, _ in entries])
    points = term_points(view, entries, project(view.vectors(ids)))
    places = np.array([point[:2] for point in points]).reshape(-1, 2)
    owners = np.array([point.topic if point.listed else -1 for point in points])
    stars = [
        star(view, topic, np.median(places[owners == topic], axis=0))
        for topic in np.unique(owners[owners >= 0]).tolist()
    ]
    return Scatter("Terms and topics", points, stars)


def ranked_terms(view: View, depth: int) -> list[tuple[str, int, bool]]:
    """Return each term, its topic and whether it is listed: all first terms, then all second."""
    entries = sorted(
        (rank, index, term, rank < len(topic.terms))
        for index, topic in enumerate(view.topics)
        for rank, term in enumerate([*topic.terms, *topic.further_terms][:depth])
    )
    listed = {term for _, _, term, is_listed in entries if is_listed}
    return [
        (term, index, is_shown)
        for _, index, term, is_shown in entries
        if is_shown or term not in listed
    ]


def term_points(
    view: View, entries: Sequence[tuple[str, int, bool]], places: np.ndarray
) -> list[Point]:
    counts, index = view.vocabulary.counts, view.vocabulary.index
    return [
        Point(round(x, 4), round(y, 4), term, topic, int(counts[index[term]]), listed)
        for (term, topic, listed), (x, y) in zip(entries, places.tolist(), strict=True)
    ]


def star(view: View, topic: int, place: np.ndarray) -> Point:
    x, y = place.tolist()
    return Point(round(x, 4), round(y, 4), view.topics[topic].title, topic, 0, True)


def project(
    vectors: Float[np.ndarray, "point dim"], start: Float[np.ndarray, "point 2"] | None = None
) -> Float[np.ndarray, "point 2"]:
    """Return places within the unit circle. With `start`, the layout stays close to that one."""
    if len(vectors) < 4:
        return np.array([[-1.0, 0.0], [1.0, 0.0], [0.0, 1.0]])[: len(vectors)]
    vectors = np.asarray(vectors, np.float32)
    vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    random = np.random.default_rng(0)
    exact, others = vectors[:_EXACT_POINTS], vectors[_EXACT_POINTS:]
    first = _principal_plane(exact) if start is None else start[:_EXACT_POINTS]
    first = first / max(first.std(), 1e-9) + random.normal(0, 0.05, first.shape)
    places = _descend(_affinities(exact), 0.01 * first.astype(np.float32))
    places = (places - places.mean(axis=0)) / np.linalg.norm(places, axis=1).max()
    nearest = (others @ exact.T).argmax(axis=1)
    places = np.vstack([places, places[nearest] + random.normal(0, 0.012, (len(others), 2))])
    return places / np.linalg.norm(places, axis=1).max()


def _principal_plane(vectors: np.ndarray) -> np.ndarray:
    centred = np.pad(vectors - vectors.mean(axis=0), ((0, 0), (0, 1)))
    axes = np.random.default_rng(0).normal(size=(centred.shape[1], 2)).astype(np.float32)
    for _ in range(10):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    return centred @ axes


def _affinities(vectors: np.ndarray) -> np.ndarray:
    """Return the joint p(i, j), with each point's width bisected to the same perplexity."""
    distances = 1 - vectors @ vectors.T
    np.fill_diagonal(distances, 1e4)
    distances -= distances.min(axis=1, keepdims=True)
    target = np.log(min(_PERPLEXITY, (len(vectors) - 1) / 3 + 1))
    log_precision = np.full((len(vectors), 1), 3, np.float32)
    for step in 2.0 ** np.arange(1, -7, -1):
        energy = np.minimum(distances * np.exp(log_precision), 30)
        shares = np.exp(-energy)
        total = shares.sum(axis=1, keepdims=True)
        entropy = np.log(total) + (shares * energy).sum(axis=1, keepdims=True) / total
        log_precision += np.float32(step) * np.sign(entropy - np.float32(target))
    shares /= total
    return (shares + shares.T) / (2 * len(vectors))


def _descend(joint: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Minimise KL(p || q) by momentum, where q(i, j) falls as 1 / (1 + distance²)."""
    velocity, ones = np.zeros_like(places), np.ones((len(places), 1), np.float32)
    for step in range(_STEPS):
        early = step < _STEPS // 4
        squares = np.square(places).sum(axis=1, keepdims=True)
        kernel = np.hstack([places, squares + 1, ones]) @ np.hstack([-2 * places, ones, squares]).T
        np.reciprocal(kernel, out=kernel)
        np.fill_diagonal(kernel, 0)
        pull = 4 if early else 1
        forces = kernel * np.float32(-1 / (pull * kernel.sum()))
        forces += joint
        forces *= kernel
        sums = forces @ np.hstack([places, ones])
        gradient = sums[:, 2:] * places - sums[:, :2]
        velocity = (0.5 if early else 0.8) * velocity - len(places) * gradient
        places = places + velocity
    return places
