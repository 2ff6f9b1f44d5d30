"""Mine a tree of names, each level within its parent's documents."""

import dataclasses
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from jaxtyping import Bool, Int

from cate_jax.candidates import variants
from cate_jax.classifier import label_documents
from cate_jax.config import Config
from cate_jax.mining import mine
from cate_jax.revising import all_rejections
from cate_jax.space import Space
from cate_jax.topics import Topic, describe_topics
from topic_core import Category, InputError, Timer, parse_categories
from topic_core.categories import parse_entries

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


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """Topics by their path, as in `sports > tennis`, parents first."""

    details: dict[str, Topic]
    rows: dict[str, Int[np.ndarray, "document"]]  # the documents at or under each path
    labels: list[str]  # each document's deepest path
    confidence: np.ndarray  # the product of the confidences along that path

    @property
    def topics(self) -> dict[str, list[str]]:
        return {path: topic.terms for path, topic in self.details.items()}

    def __repr__(self) -> str:
        return "\n".join(
            textwrap.indent(
                describe_topics([topic], [len(self.rows[path])]), "    " * path.count(SEPARATOR)
            )
            for path, topic in self.details.items()
        )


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
    space: Space, roots: Sequence[Node], config: Config, earlier: Sequence[Topic]
) -> Tree:
    """Mine from the top down. A term that a child lists is then taken from its parent's list."""
    everyone = [category for root in roots for category in root.walk()]
    space = space.keeping(term for category in everyone for term in category.terms)
    size, rejected = len(space.passage_counts), all_rejections(space, earlier, everyone, ())
    tree = Tree({}, {}, [""] * size, np.ones(size))

    def descend(
        nodes: Sequence[Node], prefix: str, inside: np.ndarray, excluded: Bool[np.ndarray, "vocab"]
    ) -> None:
        categories = [_with_descendants(node, space) for node in nodes]
        try:
            mined = mine(space.within(inside), categories, config, Timer(), rejected, excluded)
        except InputError as error:
            if not prefix:
                raise
            raise InputError(
                f"Cannot mine under {prefix.removesuffix(SEPARATOR)!r}. {error}"
            ) from error
        labelled = label_documents(mined.classifier, space.corpus, [c.name for c in categories])
        tree.confidence[inside] *= labelled.confidence[inside]
        for node, topic in zip(nodes, mined.topics, strict=True):
            path, own = prefix + topic.name, inside & (np.array(labelled.labels) == topic.name)
            tree.details[path], tree.rows[path] = topic, np.flatnonzero(own)
            for row in tree.rows[path]:
                tree.labels[row] = path
            if node.children:
                before = len(tree.details)
                descend(node.children, path + SEPARATOR, own, excluded | _too_general(topic, space))
                below = list(tree.details.values())[before:]
                tree.details[path] = _what_children_leave(topic, below, space)

    descend(roots, "", np.ones(size, bool), np.zeros(len(space.vocabulary), bool))
    return tree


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


def _with_descendants(node: Node, space: Space) -> Category:
    """A mention of a child is a mention of its parent, whose own name then need not occur."""
    seeds = list(node.category.seeds)
    for child in (_with_descendants(child, space) for child in node.children):
        is_label = (
            child.seeds and space.vocabulary.spell([child.name])[0] not in space.vocabulary.index
        )
        seeds += child.seeds if is_label else child.terms
    return Category(node.category.name, tuple(seeds))
