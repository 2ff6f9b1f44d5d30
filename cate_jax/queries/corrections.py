"""Apply a user's corrections to the categories of a model."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from cate_jax.embedding.space import Space
from cate_jax.selection.topics import Topic
from topic_core import Category, CategoryNames, InputError, parse_categories
from topic_core.categories.names import parse_entries, position_of, require_position

Rejections: TypeAlias = str | Iterable[str] | Mapping[str, str | Iterable[str]]


def with_additions(categories: Sequence[Category], add: CategoryNames) -> tuple[Category, ...]:
    """Append new names, and give the seeds of a known name to its category."""
    merged = list(categories)
    for new in parse_entries(add):
        at = position_of(new.name, [category.name for category in merged])
        if at is None:
            merged.append(new)
        else:
            seeds = tuple(dict.fromkeys(merged[at].seeds + new.seeds))
            merged[at] = Category(merged[at].name, seeds, new.description or merged[at].description)
    return parse_categories(merged)


def without(categories: Sequence[Category], drop: CategoryNames) -> list[Category]:
    names, dropped = [category.name for category in categories], set()
    for entry in parse_entries(drop):
        if entry.seeds:
            raise InputError(
                f"Give names alone to drop. To take seeds from {entry.name!r}, drop it, and add it "
                "again with those that should stay."
            )
        dropped.add(require_position(entry.name, names))
    return [category for at, category in enumerate(categories) if at not in dropped]


def all_rejections(
    space: Space, earlier: Sequence[Topic], categories: Sequence[Category], reject: Rejections
) -> dict[str, list[str]]:
    """Return each category's rejected terms: its earlier ones, and those in `reject`.

    An entry `name: term | term` applies to that category, and a bare term to all.
    """
    names = [category.name for category in categories]
    everywhere = [t for t in earlier[0].rejected if all(t in other.rejected for other in earlier)]
    rejected = {name: list(everywhere) for name in names}
    for topic in earlier:
        if (at := position_of(topic.name, names)) is not None:
            rejected[names[at]] = list(topic.rejected)
    for entry in parse_entries(reject):
        owners = [names[require_position(entry.name, names)]] if entry.seeds else names
        terms = [space.vocabulary.terms[space.term_id(t)] for t in entry.seeds or [entry.name]]
        for name in owners:
            rejected[name] = list(dict.fromkeys(rejected[name] + terms))
    return rejected
