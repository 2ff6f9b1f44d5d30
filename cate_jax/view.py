"""A CatE result for the report, and the paper's Figure 3 and Table 6."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cate_jax.embedding.space import Space
from cate_jax.labelling.classifier import Labelling
from cate_jax.queries.trees import SEPARATOR, Tree
from cate_jax.selection.topics import Topic, specificity_bands
from topic_core import InputError
from topic_core.arrays.vectors import unit_rows
from topic_core.findings.view import Doubt, TopicView, View
from topic_core.report import term_map
from topic_core.report.charts import Lines, Scatter, Series, colour

if TYPE_CHECKING:
    from cate_jax.result import Result

_METHOD = "It learned word vectors from the corpus, guided by the topics' names."
_TREE_METHOD = "They are the leaves of a tree of names, each mined within its parent's documents."
_ADD_SEEDS = "Add words that these documents really use, as in “name: seed | another seed”."
_REMEDIES = {
    "ambiguous": "Use a name that has only this meaning in the corpus.",
    "absent seed": "Check its spelling, or give a word that the documents use.",
    "thin evidence": _ADD_SEEDS,
    "drift": (
        "Distrust its size, and read its terms. Reject those that stray, or add seeds that "
        "pin down your meaning: experiments.ask and remine do both without training again."
    ),
    "few documents": _ADD_SEEDS,
    "overlap": "Merge the two, or give each some seeds that the other's documents do not use.",
    "vague": _ADD_SEEDS,
    "mixed": "Take its size as rough. Read its doubtful documents, and name what else they show.",
}
_PAPER_STEP = 0.25  # the width of a range in Table 6, over the κ of the category's name
_NEAREST = 100  # terms of a category, among which Table 6 looks for each range
_PANELS = 4


def view(result: "Result", texts: Sequence[str | None] | None, labelling: Labelling | None) -> View:
    space, classifier, names = result.space, result.classifier, result.names
    documents = labelling or result.documents
    return _view(
        space,
        dict(zip(names, result.details, strict=True)),
        documents,
        curves=[_loss_curve(result.losses)],
        notes=[_METHOD, *(() if labelling else space.notes)],
        leanings=classifier.leanings,
        weigh=lambda rows, _: documents.probabilities[rows],
        corpus=None if labelling else space.corpus,
        texts=texts,
    )


def tree_view(tree: Tree, texts: Sequence[str | None] | None) -> View:
    """Show the leaves, among which all documents are divided."""

    def leanings(ids: np.ndarray) -> np.ndarray:
        pulls = {"": np.zeros(len(ids))}
        for parent, (paths, classifier) in tree.forks.items():
            pulls.update(zip(paths, pulls[parent] + classifier.leanings(ids).T, strict=True))
        return np.stack([pulls[leaf] for leaf in tree.leaves], axis=1)

    parents = [
        f"“{path}” itself has {', '.join(tree.topics[path])}." for path in tree.forks if path
    ]
    return _view(
        tree.space,
        {leaf: _with_parents_warnings(tree, leaf) for leaf in tree.leaves},
        tree,
        curves=[_loss_curve(tree.losses)],
        notes=[_TREE_METHOD, *parents, *tree.space.corpus.notes],
        leanings=leanings,
        weigh=lambda rows, _: tree.weigh(rows),
        corpus=tree.space.corpus,
        texts=texts,
    )


def _with_parents_warnings(tree: Tree, leaf: str) -> Topic:
    """A document reaches a leaf through its parents, so their faults are the leaf's too."""
    inherited = [
        warning.replace(": ", f": its parent “{tree.details[parent].name}”: ", 1)
        for parent in tree.forks
        if parent and leaf.startswith(parent + SEPARATOR)
        for warning in tree.details[parent].warnings
    ]
    topic = tree.details[leaf]
    return dataclasses.replace(topic, warnings=topic.warnings + inherited)


def _view(
    space: Space, topics: Mapping[str, Topic], documents: Labelling | Tree, **fields: Any
) -> View:
    def topic_view(name: str, topic: Topic) -> TopicView:
        known = space.vocabulary.index
        ids = [known[term] for term in (*topic.terms, *topic.mentions) if term in known]
        vectors = space.word_vectors[ids]
        cosines = np.clip(vectors[: len(topic.terms)] @ unit_rows(vectors.sum(0)), 0, 1).tolist()
        bands = specificity_bands(topic, space.vocabulary, space.specificity, 4, 5)
        doubts = list(map(_doubt, topic.warnings))
        terms = (topic.terms, cosines, topic.further_terms)
        return TopicView(name, *terms, topic.mentions, bands=bands, doubts=doubts)

    return View(
        model="CatE",
        notice=space.notice,
        topics=[topic_view(name, topic) for name, topic in topics.items()],
        strength="how near it lies to the middle of the topic's name and terms (a cosine)",
        remedies=_REMEDIES,
        vocabulary=space.vocabulary,
        vectors=lambda ids: space.centred_vectors[ids],
        labels=documents.labels,
        confidence=documents.confidence,
        in_scope=documents.in_scope,
        **fields,
    )


def _loss_curve(losses: list[float]) -> Lines:
    epochs, series = list(range(1, len(losses) + 1)), [Series("loss", colour(0), losses)]
    return Lines("Training loss", "Epoch", "Loss per word", epochs, series)


def _doubt(warning: str) -> Doubt:
    label, _, rest = warning.partition(": ")
    reason, _, advice = rest.partition("; ")
    return Doubt(label, f"{reason[:1].upper()}{reason[1:]}.", _REMEDIES.get(label, advice))


def tables(result: "Result") -> dict[str, Callable[[], Mapping[str, Any]]]:
    return {
        "documents": lambda: result.documents.table(),
        "coarse_to_fine": lambda: _equal_bands(result),
        "table_6": lambda: _paper_bands(result),
    }


def figures(result: "Result") -> dict[str, Callable[[], Any]]:
    from topic_core.report.figures import scatters, table

    return {
        "epochs": lambda: scatters(_epoch_maps(result)),
        "coarse_to_fine": lambda: table(_equal_bands(result)),
        "table_6": lambda: table(_paper_bands(result)),
    }


def _equal_bands(result: "Result") -> dict[str, list[str]]:
    """A column for each category, with its own terms in four equally full bands of κ."""
    columns = {"Range of κ": ["broadest", "broad", "narrow", "narrowest"]}
    for name in result.names:
        cells = [", ".join(band.terms) for band in result.coarse_to_fine(name)]
        columns[name] = cells + [""] * (4 - len(cells))
    return columns


def _paper_bands(result: "Result") -> dict[str, list[str]]:
    """Table 6: the four terms nearest to each category, in ranges of κ above that of its name.

    The ranges are narrower than the paper's where κ spreads too little to fill those.
    """
    space, vocabulary = result.space, result.vocabulary
    usable = np.flatnonzero(space.trained & ~vocabulary.is_stop)
    cosines = space.word_vectors[usable] @ unit_rows(result.category_vectors).T
    owners, found = cosines.argmax(axis=1), {}
    for index, topic in enumerate(result.details):
        own = np.flatnonzero(owners == index)
        nearest = usable[own[np.argsort(-cosines[own, index])[:_NEAREST]]]
        named = [vocabulary.index[term] for term in topic.mentions if term in vocabulary.index]
        kappa = float(
            space.specificity[named[0]] if named else np.median(space.specificity[usable])
        )
        found[f"{topic.name} (κc = {kappa:.2f})"] = nearest, space.specificity[nearest] / kappa - 1
    excesses = np.concatenate([[0], *(excess[excess > 0] for _, excess in found.values())])
    step = float(np.clip(np.round(np.quantile(excesses, 0.75) / 3, 2), 0.01, _PAPER_STEP))
    bounds = [f"{1 + band * step:.3g} κc".removeprefix("1 ") for band in range(4)]
    ranges = [f"{bounds[band]} < κ < {bounds[band + 1]}" for band in range(3)]
    columns = {"Range of κ": [*ranges, f"κ > {bounds[3]}"]}
    for title, (nearest, excess) in found.items():
        bands = np.minimum(np.ceil(excess / step), 4)
        terms = (nearest[bands == band][:4] for band in range(1, 5))
        columns[title] = [", ".join(vocabulary.terms[i] for i in ids) for ids in terms]
    return columns


def _epoch_maps(result: "Result") -> list[Scatter]:
    """Figure 3: the final terms, and the categories as stars, at four epochs from first to last."""
    if not result.snapshots:
        raise InputError("This figure needs every epoch's vectors: fit(..., snapshots=True).")
    shown, last = result.view(), len(result.snapshots) - 1
    count = len(shown.topics)
    entries = term_map.ranked_terms(shown, max(300 // count, 3))
    ids = shown.ids([term for term, _, _ in entries])
    maps, places = [], None
    # Each layout starts from the next one, so that a category keeps its place among the panels.
    for epoch in np.unique(np.geomspace(1, last + 1, _PANELS).round().astype(int) - 1)[::-1]:
        words, categories = (np.asarray(t, np.float32) for t in result.snapshots[epoch])
        placed = epoch >= min(result.config.warmup_epochs, last)
        vectors = np.vstack([categories, words[ids]])
        places = term_map.project(vectors, places)
        stars = [term_map.star(shown, index, places[index]) for index in range(count * placed)]
        title = f"Epoch {epoch + 1}{'' if placed else ' (warm-up)'}"
        maps.append(Scatter(title, term_map.term_points(shown, entries, places[count:]), stars))
    return maps[::-1]
