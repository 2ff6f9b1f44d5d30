"""Where a corpus mentions each category."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Int

from topic_core.categories import Category
from topic_core.errors import InputError
from topic_core.text.corpus import Corpus
from topic_core.text.vocabulary import Vocabulary


@dataclasses.dataclass(frozen=True)
class Mentions:
    """How a corpus mentions one category."""

    seeds: Int[np.ndarray, "seed"]  # term ids of the name, where it occurs, and the extra seeds
    terms: Int[np.ndarray, "term"]  # seeds, their plurals and initials, and phrases holding any
    counts: dict[str, int]  # occurrences of the name and of each seed, as typed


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
