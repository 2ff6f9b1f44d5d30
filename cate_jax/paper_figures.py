"""The paper's Figure 3 and Table 6, for a fitted model."""

import numpy as np

from cate_jax.model import Model
from cate_jax.selection.topics import specificity_bands
from topic_core.arrays.vectors import unit_rows
from topic_core.errors import InputError
from topic_core.findings.view import View
from topic_core.report.chart_data import Scatter
from topic_core.report.term_map import project, ranked_terms, star, term_points

_PAPER_STEP = 0.25  # the width of a range in Table 6, over the κ of the category's name
_NEAREST = 100  # terms of a category, among which Table 6 looks for each range
_PANELS = 4


def equal_bands(model: Model) -> dict[str, list[str]]:
    """A column for each category, with its own terms in four equally full bands of κ."""
    columns = {"Range of κ": ["broadest", "broad", "narrow", "narrowest"]}
    for topic in model.details:
        bands = specificity_bands(topic, model.vocabulary, model.space.specificity, 4, 5)
        cells = [", ".join(band.terms) for band in bands]
        columns[topic.name] = cells + [""] * (4 - len(cells))
    return columns


def paper_bands(model: Model) -> dict[str, list[str]]:
    """Table 6: the four terms nearest to each category, in ranges of κ above that of its name.

    The ranges are narrower than the paper's where κ spreads too little to fill those.
    """
    space, vocabulary = model.space, model.vocabulary
    usable = np.flatnonzero(space.trained & ~vocabulary.is_stop)
    cosines = space.word_vectors[usable] @ unit_rows(model.category_vectors).T
    owners, nearby = cosines.argmax(axis=1), {}
    for index, topic in enumerate(model.details):
        members = np.flatnonzero(owners == index)
        nearest = usable[members[np.argsort(-cosines[members, index])[:_NEAREST]]]
        named = [vocabulary.index[term] for term in topic.mentions if term in vocabulary.index]
        kappa = float(
            space.specificity[named[0]] if named else np.median(space.specificity[usable])
        )
        nearby[f"{topic.name} (κc = {kappa:.2f})"] = nearest, space.specificity[nearest] / kappa - 1
    excesses = np.concatenate([[0], *(excess[excess > 0] for _, excess in nearby.values())])
    step = float(np.clip(np.round(np.quantile(excesses, 0.75) / 3, 2), 0.01, _PAPER_STEP))
    bounds = [f"{1 + band * step:.3g} κc".removeprefix("1 ") for band in range(4)]
    ranges = [f"{bounds[band]} < κ < {bounds[band + 1]}" for band in range(3)]
    columns = {"Range of κ": [*ranges, f"κ > {bounds[3]}"]}
    for title, (nearest, excess) in nearby.items():
        bands = np.minimum(np.ceil(excess / step), 4)
        terms = (nearest[bands == band][:4] for band in range(1, 5))
        columns[title] = [", ".join(vocabulary.terms[i] for i in ids) for ids in terms]
    return columns


def epoch_maps(model: Model, shown: View) -> list[Scatter]:
    """Figure 3: the final terms, and the categories as stars, at four epochs from first to last."""
    if not model.snapshots:
        raise InputError("This figure needs every epoch's vectors: fit(..., snapshots=True).")
    last = len(model.snapshots) - 1
    count = len(shown.topics)
    entries = ranked_terms(shown, max(300 // count, 3))
    ids = shown.ids([term for term, _, _ in entries])
    maps, places = [], None
    # Each layout starts from the next one, so that a category keeps its place among the panels.
    for epoch in np.unique(np.geomspace(1, last + 1, _PANELS).round().astype(int) - 1)[::-1]:
        words, categories = (np.asarray(t, np.float32) for t in model.snapshots[epoch])
        placed = epoch >= min(model.config.warmup_epochs, last)
        vectors = np.vstack([categories[:count], words[ids]])
        places = project(vectors, places)
        stars = [star(shown, index, places[index]) for index in range(count * placed)]
        title = f"Epoch {epoch + 1}{'' if placed else ' (warm-up)'}"
        maps.append(Scatter(title, term_points(shown, entries, places[count:]), stars))
    return maps[::-1]
