"""Category names as people type them."""

import dataclasses
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from topic_core import limits
from topic_core.categories.name_lists import (
    Entry,
    read_entries,
    read_lines,
    split_entry,
    split_list,
    without_list_marks,
)
from topic_core.errors import InputError
from topic_core.paths import user_path
from topic_core.reading.files import format_suffix, read_text
from topic_core.text.words.splitting import normalise_terms

_JSON = re.compile(r'\s*(\[\s*["{]|\{\s*")')


@dataclasses.dataclass(frozen=True)
class Category:
    """A name, which is the key in every output, with any extra seed terms and a description."""

    name: str
    seeds: tuple[str, ...] = ()
    description: str = ""

    @property
    def terms(self) -> tuple[str, ...]:
        return (self.name, *self.seeds)


CategoryNames: TypeAlias = str | Iterable[str | Category | Mapping[str, Any]] | Mapping[str, Any]


def parse_categories(names: CategoryNames) -> tuple[Category, ...]:
    """Parse `"japan, britain: london | pound sterling"`, a list of such entries, or a mapping
    from each name to its extra seeds, or to a mapping with `seeds` and `description`."""
    categories = parse_entries(names)
    if not categories:
        raise InputError('No category names were given. Pass some, as in "sports, politics".')
    limits.CATEGORIES.check(len(categories), "The list")
    owners: dict[str, int] = {}
    for position, category in enumerate(categories):
        for typed, term in zip(category.terms, normalise_terms(category.terms), strict=True):
            if not term:
                raise InputError(f"The category name or seed {typed!r} holds no word.")
            if owners.setdefault(term, position) != position:
                other = categories[owners[term]]
                raise InputError(
                    f"{term!r} is given twice, for {other.name!r} and for {category.name!r}. "
                    "A term belongs to one category only: remove one of them."
                )
    return tuple(categories)


def parse_entries(names: CategoryNames) -> list[Category]:
    """`parse_categories` without its checks: the list may be empty, and terms may repeat."""
    if isinstance(names, str) and _JSON.match(names):
        try:
            names = json.loads(names)
        except (ValueError, RecursionError) as error:
            raise InputError(f"The names look like JSON, but are not valid ({error}).") from error
    if isinstance(names, Mapping):
        return [
            _from_fields(
                {"name": name, **(value if isinstance(value, Mapping) else {"seeds": value})}
            )
            for name, value in names.items()
        ]
    entries = split_list(names) if isinstance(names, str) else _as_list(names)
    entries = [_from_fields(e) if isinstance(e, Mapping) else e for e in entries if str(e).strip()]
    for entry in entries:
        if not isinstance(entry, str | Category):
            raise InputError(f"A category must be a string such as 'japan: tokyo', not {entry!r}.")
    typed = map(split_entry, without_list_marks([e for e in entries if isinstance(e, str)]))
    return [e if isinstance(e, Category) else _category(next(typed)) for e in entries]


def _as_list(given: Any) -> list[Any]:
    """A lone value becomes a list of one, whose type the caller then checks."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _from_fields(fields: Mapping[str, Any]) -> Category:
    unread = {str(key).strip().lower(): value for key, value in fields.items()}
    name, seeds = (
        unread.pop("name" if "name" in unread else "category", None),
        unread.pop("seeds", None),
    )
    description = unread.pop("description", None) or ""
    if unread or name is None:
        given = ", ".join(map(str, fields))
        raise InputError(f"A category has the fields name, seeds and description, not {given}.")
    return _category([name, *_as_list(seeds)], description)


def _category(terms: Sequence[str], description: str = "") -> Category:
    for term in (*terms, description):
        if not isinstance(term, str):
            raise InputError(
                f"A category name, seed or description must be a string, not {term!r}."
            )
    return Category(terms[0], tuple(terms[1:]), " ".join(description.split()))


def label_key(label: object) -> str:
    """Labels and names match whatever their case, and whether spaces or `_` join their words."""
    return " ".join(str(label).replace("_", " ").casefold().split())


def read_categories(
    path: str | os.PathLike[str], authors_format: bool = False
) -> tuple[Category, ...]:
    """Read a list with a category a line, a table with a column `category`, or JSON.

    In the CatE authors' format spaces separate the seeds, and `_` joins the words of a phrase.
    """
    path = user_path(path)
    if format_suffix(path) == ".json":
        try:
            return parse_categories(json.loads(read_text(path)[0]))
        except (json.JSONDecodeError, TypeError, RecursionError) as error:
            raise InputError(
                f"{path} must hold a JSON list of names, or names and seeds."
            ) from error
    entries = [Entry(x.split()) for x in read_lines(path)] if authors_format else read_entries(path)
    if not any(entry.terms for entry in entries):
        raise InputError(f"{path} holds no category names. Give one a line; '#' starts a comment.")
    return parse_categories([_category(*entry) for entry in entries if entry.terms])


def position_of(name: str, names: Sequence[str]) -> int | None:
    """Find a name among others, whatever its case and spacing."""
    if name in names:
        return names.index(name)
    wanted, *spelled = normalise_terms([name, *names])
    return spelled.index(wanted) if wanted in spelled else None


def require_position(name: str, names: Sequence[str]) -> int:
    position = position_of(name, names)
    if position is None:
        raise InputError(f"There is no category {name!r}. There are: {', '.join(names)}.")
    return position
