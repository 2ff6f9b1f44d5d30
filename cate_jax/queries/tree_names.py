"""A tree of names, as people type it."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from topic_core.categories.names import Category, parse_categories, parse_entries

TreeNames: TypeAlias = str | Iterable[Any] | Mapping[str, Any]


@dataclasses.dataclass(frozen=True)
class Node:
    category: Category
    children: list["Node"]

    def walk(self) -> Iterator[Category]:
        yield self.category
        for child in self.children:
            yield from child.walk()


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
