"""Category names as people type them, and where a corpus mentions them."""

import dataclasses
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from jaxtyping import Int

from topic_core import limits
from topic_core.errors import InputError
from topic_core.name_lists import (
    read_entries,
    read_lines,
    split_entry,
    split_list,
    without_list_marks,
)
from topic_core.text.corpus import Corpus
from topic_core.text.files import format_suffix, read_text, user_path
from topic_core.text.tokens import normalise_terms
from topic_core.text.vocabulary import Vocabulary


@dataclasses.dataclass(frozen=True)
class Category:
    """A name, which is the key in every output, and any extra seed terms."""

    name: str
    seeds: tuple[str, ...] = ()

    @property
    def terms(self) -> tuple[str, ...]:
        return (self.name, *self.seeds)


CategoryNames: TypeAlias = str | Iterable[str | Category] | Mapping[str, str | Iterable[str]]


@dataclasses.dataclass(frozen=True)
class Mentions:
    """How a corpus mentions one category."""

    seeds: Int[np.ndarray, "seed"]  # term ids of the name, where it occurs, and the extra seeds
    terms: Int[np.ndarray, "term"]  # seeds, their plurals and initials, and phrases holding any
    counts: dict[str, int]  # occurrences of the name and of each seed, as typed


def parse_categories(names: CategoryNames) -> tuple[Category, ...]:
    """Parse `"japan, britain: london | pound sterling"`, a list of such entries, or a mapping
    from each name to its extra seeds."""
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
    if isinstance(names, Mapping):
        return [
            _category([name, *([seeds] if isinstance(seeds, str) else seeds or ())])
            for name, seeds in names.items()
        ]
    entries = split_list(names) if isinstance(names, str) else names or ()
    entries = [entry for entry in entries if str(entry).strip()]
    for entry in entries:
        if not isinstance(entry, str | Category):
            raise InputError(f"A category must be a string such as 'japan: tokyo', not {entry!r}.")
    typed = map(split_entry, without_list_marks([e for e in entries if isinstance(e, str)]))
    return [e if isinstance(e, Category) else _category(next(typed)) for e in entries]


def _category(terms: Sequence[str]) -> Category:
    for term in terms:
        if not isinstance(term, str):
            raise InputError(f"A category name or seed must be a string, not {term!r}.")
    return Category(terms[0], tuple(terms[1:]))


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
    entries = list(map(str.split, read_lines(path))) if authors_format else read_entries(path)
    if not any(entries):
        raise InputError(f"{path} holds no category names. Give one a line; '#' starts a comment.")
    return parse_categories([_category(terms) for terms in entries if terms])


def find_mentions(corpus: Corpus, categories: Sequence[Category]) -> list[Mentions]:
    """Locate each category's name and seeds in a corpus that was built keeping them.

    A phrase counts for the longest seed inside it, so `south america` is no mention of `america`
    when both are names. A name that never occurs is allowed only as the label of seeds that do.
    """
    vocabulary = corpus.vocabulary
    spelled = [vocabulary.spell(category.terms) for category in categories]
    known = [[t for t in dict.fromkeys(terms) if t in vocabulary.index] for terms in spelled]
    _refuse_absent(corpus, categories, spelled)

    seeds = {term for terms in known for term in terms}
    forms = {
        seed: [vocabulary.index[seed]]
        + [vocabulary.index[f] for f in _other_forms(seed) - seeds if _is_content(vocabulary, f)]
        for seed in seeds
    }
    holding = {
        seed: np.unique(vocabulary.contains[:, ids].nonzero()[0]) for seed, ids in forms.items()
    }
    claims = np.zeros((len(categories), len(vocabulary)), np.int16)
    for claim, terms in zip(claims, known, strict=True):
        for seed in sorted(terms, key=len):
            claim[holding[seed]] = np.maximum(claim[holding[seed]], len(seed.split(" ")))
    longest = (claims == claims.max(0)) & (claims > 0)
    owned = longest & (longest.sum(0) == 1)
    mentions = []
    for category, terms, found, own in zip(categories, spelled, known, owned, strict=True):
        ids = np.array([vocabulary.index[term] for term in found])
        own[ids] = True
        counts = {
            typed: int((vocabulary.counts * own)[holding[term]].sum()) if term in seeds else 0
            for typed, term in zip(category.terms, terms, strict=True)
        }
        mentions.append(Mentions(ids, np.flatnonzero(own), counts))
    return mentions


def _is_content(vocabulary: Vocabulary, term: str) -> bool:
    return term in vocabulary.index and not vocabulary.is_stop[vocabulary.index[term]]


def _other_forms(term: str) -> set[str]:
    """Return the other number of a term, and its dotted initials: `u.s.` for `united states`."""
    initials = "".join(f"{word[0]}." for word in term.split(" "))
    return _number_forms(term) | ({initials} if " " in term else set())


def _number_forms(term: str) -> set[str]:
    """Return the spellings that an English noun may have in the other number."""
    if term.endswith("ies"):
        return {term[:-3] + "y", term[:-1]}
    if term.endswith("s") and not term.endswith("ss"):
        return {term[:-1]} if len(term) > 3 and term != "news" else set()
    if term.endswith(("ss", "x", "ch", "sh")):
        return {term + "es"}
    return {term + "s", term.removesuffix("y") + "ies"} if len(term) > 2 else set()


def _refuse_absent(
    corpus: Corpus, categories: Sequence[Category], spelled: list[list[str]]
) -> None:
    problems = []
    for category, terms in zip(categories, spelled, strict=True):
        pairs = list(zip(category.terms, terms, strict=True))
        for typed, term in pairs[1:] or pairs:
            if term not in corpus.vocabulary.index:
                nearest = ", ".join(nearest_spellings(corpus.vocabulary, term))
                hint = f" Nearest terms: {nearest}." if nearest else ""
                problems.append(f"{typed!r} does not occur in the corpus.{hint}")
    if problems:
        raise InputError(
            "\n".join(problems) + "\nUse a term that does, or keep a name as a label by giving it "
            "seeds that occur, as in 'name: seed | other seed'."
        )


def nearest_spellings(vocabulary: Vocabulary, term: str, limit: int = 5) -> list[str]:
    """Return the corpus's terms that are spelled most like `term`, and then its own words."""
    from rapidfuzz import fuzz, process

    terms = [t for t, stop in zip(vocabulary.terms, vocabulary.is_stop, strict=True) if not stop]
    alike = process.extract(term, terms, scorer=fuzz.ratio, limit=limit, score_cutoff=60)
    parts = [word for word in term.split(" ") if _is_content(vocabulary, word)]
    return list(dict.fromkeys([match for match, *_ in alike] + parts))
