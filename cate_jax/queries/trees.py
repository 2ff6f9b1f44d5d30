"""Mine a tree of names, each level within its parent's documents."""

import dataclasses
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from jaxtyping import Bool, Float, Int

from cate_jax.config import Config
from cate_jax.embedding.space import Space
from cate_jax.labelling.classifier import Classifier, label_documents
from cate_jax.queries.corrections import all_rejections
from cate_jax.selection.candidates import variants
from cate_jax.selection.mining import mine, space_for
from cate_jax.selection.topics import Topic, describe_topics
from topic_core import Category, InputError, Timer, parse_categories
from topic_core.categories.names import parse_entries
from topic_core.result import Showable

if TYPE_CHECKING:
    from topic_core.findings.view import View

SEPARATOR = " > "
TreeNames: TypeAlias = str | Iterable[Any] | Mapping[str, Any]


@dataclasses.dataclass(frozen=True)
class Node:
    category: Category
    children: list["Node"]

    def walk(self) -> Iterator[Category]:
        yield self.category
        for child in self.children:
            yield from child.walk()


class Fork(NamedTuple):
    """The children of one node, and what tells them apart."""

    paths: list[str]
    classifier: Classifier


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Tree(Showable):
    """Topics by their path, as in `sports > tennis`, parents first. Reports show the leaves."""

    details: dict[str, Topic]
    rows: dict[str, Int[np.ndarray, "document"]]  # the documents at or under each path
    labels: list[str]  # each document's deepest path
    confidence: np.ndarray  # the product of the confidences along that path
    in_scope: np.ndarray  # that a document is about any of the leaves
    forks: dict[str, Fork]  # by the parent's path, parents first; "" is above the roots
    space: Space
    losses: list[float]  # of the training behind `space`

    @property
    def topics(self) -> dict[str, list[str]]:
        return {path: topic.terms for path, topic in self.details.items()}

    @property
    def leaves(self) -> list[str]:
        return [path for path in self.details if path not in self.forks]

    def weigh(self, rows: np.ndarray) -> Float[np.ndarray, "document leaf"]:
        """Return the product of the probabilities along each leaf's path, for these documents."""
        shares = {"": np.ones(len(rows))}
        documents = self.space.corpus, self.space.document_meanings
        for parent, (paths, classifier) in self.forks.items():
            own = label_documents(classifier, *documents, paths, rows).probabilities
            shares.update(zip(paths, shares[parent] * own.T, strict=True))
        return np.stack([shares[leaf] for leaf in self.leaves], axis=1)

    def table(self) -> dict[str, Any]:
        """Return the columns of `documents.csv`."""
        return {"label": self.labels, "confidence": self.confidence, "in_scope": self.in_scope}

    def words(self) -> dict[str, Any]:
        return self.space.term_table()

    def view(self, texts: Sequence[str | None] | None = None) -> "View":
        from cate_jax.view import tree_view

        return tree_view(self, texts)

    def __repr__(self) -> str:
        topics = (
            textwrap.indent(
                describe_topics([topic], [len(self.rows[path])]), "    " * path.count(SEPARATOR)
            )
            for path, topic in self.details.items()
        )
        return "\n".join(filter(None, [self.space.notice, *topics]))


def _paths_of(tree: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(tree, Mapping):
        for name, children in tree.items():
            yield prefix + name
            yield from _paths_of(children or (), f"{prefix}{name}>")
        return
    for path in tree.replace("\n", ",").split(",") if isinstance(tree, str) else tree:
        yield from [prefix + path] if isinstance(path, str) else _paths_of(path, prefix)


def parse_tree(paths: TreeNames) -> list[Node]:
    """Parse paths such as `"sports > tennis, sports > golf, music"`, or nested mappings."""
    roots: list[Node] = []
    for path in _paths_of(paths):
        level = roots
        for category in parse_entries(re.split("-?>", path)):
            same = [n for n in level if n.category.name.casefold() == category.name.casefold()]
            node = same[0] if same else Node(category, [])
            seeds = tuple(dict.fromkeys(node.category.seeds + category.seeds))
            merged = Node(Category(node.category.name, seeds), node.children)
            level[:] = [merged if n is node else n for n in level] if same else [*level, merged]
            level = node.children
    parse_categories([category for root in roots for category in root.walk()])  # refuses repeats
    return roots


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
    tree = Tree({}, {}, [""] * size, np.ones(size), np.ones(size), {}, space, losses)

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
        tree.forks[parent], rows = Fork(paths, mined.classifier), np.flatnonzero(inside)
        labelled = label_documents(
            mined.classifier, space.corpus, space.document_meanings, paths, rows
        )
        tree.confidence[rows] *= labelled.confidence
        labels = np.array(labelled.labels, object)
        for node, topic, path in zip(nodes, mined.topics, paths, strict=True):
            tree.details[path], tree.rows[path] = topic, rows[labels == path]
            for row in tree.rows[path]:
                tree.labels[row] = path
            if node.children:
                before, own = len(tree.details), np.zeros(size, bool)
                own[tree.rows[path]] = True
                descend(node.children, path, own, excluded | _too_general(topic, space))
                below = list(tree.details.values())[before:]
                tree.details[path] = _what_children_leave(topic, below, space)

    descend(roots, "", np.ones(size, bool), np.zeros(len(space.vocabulary), bool))
    # A parent's classifier knows only its main theme, and would put its other children outside.
    leaves = [tree.details[leaf].category for leaf in tree.leaves]
    flat = mine(space, leaves, config, Timer(), rejected).classifier
    scope = label_documents(flat, space.corpus, space.document_meanings, tree.leaves).in_scope
    return dataclasses.replace(tree, in_scope=scope)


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
