"""Mine a tree of names, each level within its parent's documents."""

import dataclasses
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Float, Int

from cate_jax.config import Config
from cate_jax.embedding.space import Space
from cate_jax.labelling.classifier import Classifier
from cate_jax.labelling.reading import first_decision, read_rows
from cate_jax.queries.corrections import all_rejections
from cate_jax.queries.remining import mine, space_for
from cate_jax.queries.tree_names import Node
from cate_jax.selection.topics import Topic, describe_topic
from cate_jax.view import make_view
from topic_core import Category, InputError, Timer
from topic_core.arrays.vectors import leading
from topic_core.findings.view import TopicWarning, View
from topic_core.labelling.deciding import label
from topic_core.labelling.documents import Labelling
from topic_core.result import TopicResult
from topic_core.text.near_duplicates import variants

SEPARATOR = " > "
_METHOD = "They are the leaves of a tree of names, each mined within its parent's documents."


class Fork(NamedTuple):
    """The children of one node, and what tells them apart."""

    paths: list[str]
    classifier: Classifier


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Tree(TopicResult):
    """Topics by their path, as in `sports > tennis`, parents first. Reports show the leaves."""

    details: dict[str, Topic]
    rows: dict[str, Int[np.ndarray, "document"]]  # the documents that are nearest to each path
    # Each document's leaf, the product of the confidences along its path, and whether it is about
    # any of the leaves.
    documents: Labelling
    forks: dict[str, Fork]  # by the parent's path, parents first; "" is above the roots
    space: Space
    losses: list[float]  # of the training behind `space`

    @property
    def topics(self) -> dict[str, list[str]]:
        return {path: list(topic.terms) for path, topic in self.details.items()}

    @property
    def leaves(self) -> Sequence[str]:
        return self.documents.names

    @property
    def labels(self) -> list[str]:
        return self.documents.labels

    @property
    def confidence(self) -> Float[np.ndarray, "document"]:
        return self.documents.confidence

    @property
    def in_scope(self) -> Float[np.ndarray, "document"]:
        return self.documents.in_scope

    def weigh(self, rows: np.ndarray) -> Float[np.ndarray, "document leaf"]:
        """Return the product of the probabilities along each leaf's path, for these documents."""
        return self._along_paths(lambda f: _shares(f.classifier, self.space, rows), np.multiply)

    def words(self) -> dict[str, Any]:
        return self.space.term_table()

    def _further_terms(self, position: int) -> list[str]:
        return list(self.details.values())[position].further_terms

    def _along_paths(self, at_fork: Callable[[Fork], np.ndarray], combine: np.ufunc) -> np.ndarray:
        """Combine, from the root to each leaf, the columns that forks give for their children."""
        totals = {"": combine.identity}
        for parent, fork in self.forks.items():
            totals.update(zip(fork.paths, combine(totals[parent], at_fork(fork).T), strict=True))
        return np.stack([totals[leaf] for leaf in self.leaves], axis=1)

    def _with_parents_warnings(self, leaf: str) -> Topic:
        """A document reaches a leaf through its parents, so their faults are the leaf's too."""
        parents = (self.details[path] for path in self.forks if leaf.startswith(path + SEPARATOR))
        inherited = [
            TopicWarning(
                warning.kind, f"Its parent “{parent.name}”: {warning.reason}", warning.remedy
            )
            for parent in parents
            for warning in parent.warnings
        ]
        topic = self.details[leaf]
        return dataclasses.replace(topic, warnings=topic.warnings + inherited)

    def _view(self) -> View:
        parents = [f"“{p}” itself has {', '.join(self.details[p].terms)}." for p in self.forks if p]
        return make_view(
            self.space,
            {leaf: self._with_parents_warnings(leaf) for leaf in self.leaves},
            self.documents,
            self.losses,
            notes=[_METHOD, *parents, *self.space.corpus.notes],
            leanings=lambda ids: self._along_paths(lambda f: f.classifier.leanings(ids), np.add),
            weigh=lambda rows, _: self.weigh(rows),
            corpus=self.space.corpus,
        )

    def __repr__(self) -> str:
        lines = [self.space.notice] if self.space.notice else []
        for path, topic in self.details.items():
            size = np.count_nonzero(self.documents.is_labelled[self.rows[path]])
            text = describe_topic(topic, f"{size:,} documents", topic.warnings)
            lines.append(textwrap.indent(text, "    " * path.count(SEPARATOR)))
        return "\n".join(lines)


def mine_tree(
    space: Space,
    roots: Sequence[Node],
    config: Config,
    earlier: Sequence[Topic],
    losses: list[float],
) -> Tree:
    """Mine from the top down. A term that a child lists is then taken from its parent's list."""
    everyone = [category for root in roots for category in root.walk()]
    space = space_for(space, everyone, config, known=[topic.category for topic in earlier])
    size, rejected = len(space.passage_counts), all_rejections(space, earlier, everyone, ())
    details: dict[str, Topic] = {}
    members: dict[str, np.ndarray] = {}
    forks: dict[str, Fork] = {}
    confidence = np.ones(size)

    def descend(
        nodes: Sequence[Node], parent: str, inside: np.ndarray, excluded: Bool[np.ndarray, "vocab"]
    ) -> None:
        categories = [_with_descendants(node) for node in nodes]
        try:
            mined = mine(space.within(inside), categories, config, Timer(), rejected, excluded)
        except InputError as error:
            if not parent:
                raise
            raise InputError(f"Cannot mine under {parent!r}. {error}") from error
        paths = [f"{parent}{SEPARATOR}{c.name}" if parent else c.name for c in categories]
        forks[parent], rows = Fork(paths, mined.classifier), np.flatnonzero(inside)
        shares = _shares(mined.classifier, space, rows)
        confidence[rows] *= shares.max(1)
        nearest = leading(shares)
        for place, (node, topic, path) in enumerate(zip(nodes, mined.topics, paths, strict=True)):
            details[path], members[path] = topic, rows[nearest == place]
            if node.children:
                before, under = len(details), np.zeros(size, bool)
                under[members[path]] = True
                descend(node.children, path, under, excluded | _too_general(topic, space))
                below = list(details.values())[before:]
                details[path] = _what_children_leave(topic, below, space)

    descend(roots, "", np.ones(size, bool), np.zeros(len(space.vocabulary), bool))
    # A parent's classifier knows only its main theme, and would put its other children outside.
    leaves = [path for path in details if path not in forks]
    flat = mine(space, [details[leaf].category for leaf in leaves], config, Timer(), rejected)
    decision, readings = (
        first_decision(flat.classifier, space),
        read_rows(flat.classifier, space, np.arange(size)),
    )
    scope = Labelling.joined([label(part, decision, leaves, config) for part in readings])
    leaf_of = np.full(size, -1)
    for place, leaf in enumerate(leaves):
        leaf_of[members[leaf]] = place
    rows = np.flatnonzero(scope.is_labelled & (leaf_of >= 0))
    entries = (confidence[rows] * scope.in_scope[rows], (rows, leaf_of[rows]))
    applies = scipy.sparse.csr_array(entries, (size, len(leaves)))
    documents = Labelling(
        leaves, leaf_of, confidence, scope.in_scope, applies, scope.has_words, index=space.index
    )
    return Tree(details, members, documents, forks, space, losses)


def _shares(
    classifier: Classifier, space: Space, rows: np.ndarray
) -> Float[np.ndarray, "row child"]:
    return np.concatenate([part.shares for part in read_rows(classifier, space, rows)])


def _too_general(parent: Topic, space: Space) -> Bool[np.ndarray, "vocab"]:
    """A child's terms must have a higher κ than its parent's name, or its broadest term."""
    index = space.vocabulary.index
    terms = [*parent.terms, *space.vocabulary.spell([parent.name])]
    kappa = [space.specificity[index[term]] for term in terms if term in index]
    return space.specificity <= min(kappa, default=0)


def _what_children_leave(parent: Topic, children: Sequence[Topic], space: Space) -> Topic:
    """List the broadest of the parent's terms that no descendant lists, in their own order."""
    index = space.vocabulary.index
    taken = variants(space.vocabulary, [term for child in children for term in child.terms])
    left = [term for term in parent.terms + parent.further_terms if not taken[index[term]]]
    broadest = sorted(left, key=lambda term: space.specificity[index[term]])[: len(parent.terms)]
    return dataclasses.replace(
        parent,
        terms=[term for term in left if term in broadest],
        further_terms=[term for term in left if term not in broadest],
    )


def _with_descendants(node: Node) -> Category:
    """A mention of a child is a mention of its parent."""
    name, *seeds = (term for category in node.walk() for term in category.terms)
    return Category(name, tuple(seeds), node.category.description)
