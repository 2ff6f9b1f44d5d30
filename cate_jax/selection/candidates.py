"""Which terms may be listed under a category, whatever the rule that ranks them."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Float

from topic_core import Corpus, Mentions, Vocabulary
from topic_core.arrays.vectors import unit_rows

_CONJUNCTIONS = ("and", "or", "und", "oder", "et", "ou", "y")
_LISTED_SHARE = 0.005  # of a term's uses


def listable_terms(
    vocabulary: Vocabulary, mentions: Sequence[Mentions]
) -> Bool[np.ndarray, "vocab"]:
    """Rule out stop words, single letters, first names, and the words of the names and seeds."""
    listable = ~vocabulary.is_stop & (vocabulary.leads_name < _usual_lead(vocabulary) * 0.4 + 0.6)
    listable &= np.array([len(term) > 1 or not term.isascii() for term in vocabulary.terms])
    seeds = [set(vocabulary.stems[seed]) for found in mentions for seed in found.seeds]
    seeds += [{vocabulary.stems[word[0]][0] for word in found.name_words} for found in mentions]
    seed_stems = set().union(*seeds)
    for index, stems in enumerate(vocabulary.stems):
        if seed_stems.issuperset(stems) and any(seed.issuperset(stems) for seed in seeds):
            listable[index] = False
    for found in mentions:  # plurals and initials that the stemmer does not connect
        listable[[term for term in found.terms if " " not in vocabulary.terms[term]]] = False
    return listable


def variants(vocabulary: Vocabulary, terms: Sequence[str]) -> Bool[np.ndarray, "vocab"]:
    """Mark the terms, their inflections, and the phrases that hold any of these."""
    stems = {vocabulary.stems[vocabulary.index[t]] for t in terms if t in vocabulary.index}
    if not stems:
        return np.zeros(len(vocabulary), bool)
    return vocabulary.contains @ np.array([own in stems for own in vocabulary.stems], "f4") > 0


def _usual_lead(vocabulary: Vocabulary) -> float:
    """Near 0 in prose. In Headline Case every word leads a capital, and that says nothing."""
    return float(np.average(vocabulary.leads_name, weights=vocabulary.counts + 1e-9))


def name_vectors(
    word_vectors: Float[np.ndarray, "vocab dim"],
    vocabulary: Vocabulary,
    mentions: Sequence[Mentions],
) -> Float[np.ndarray, "category dim"]:
    """Return each category's direction from its mentions; a name may occur only inside phrases."""
    return unit_rows(
        np.stack([np.sqrt(vocabulary.counts[m.terms]) @ word_vectors[m.terms] for m in mentions])
    )


def coordinations(corpus: Corpus, groups: Sequence[np.ndarray]) -> Float[np.ndarray, "vocab group"]:
    """Count how often each term is joined by "and" or "or" to a term of each group.

    That is how text shows siblings: "Germany and Italy" is common, "Germany and Bonn" is not.
    """
    vocabulary, tokens = corpus.vocabulary, corpus.tokens
    joins = np.zeros(len(vocabulary), bool)
    joins[[vocabulary.index[word] for word in _CONJUNCTIONS if word in vocabulary.index]] = True
    before = np.flatnonzero(joins[tokens[1:-1]])
    sides = tokens[np.concatenate([before, before + 2])]
    partners = np.roll(sides, len(before))
    return _partner_counts(sides, partners, groups, len(vocabulary))


def listed_beside(
    corpus: Corpus, groups: Sequence[np.ndarray], commas: bool
) -> Bool[np.ndarray, "vocab group"]:
    """Tell which terms are often joined to a term of each group, or also parted from it by commas.

    Commas are gone from the tokens. But only in a list do two terms follow each other both ways.
    """
    tokens, size, joined = corpus.tokens, len(corpus.vocabulary), coordinations(corpus, groups)
    if commas:
        orders = (tokens[:-1], tokens[1:]), (tokens[1:], tokens[:-1])
        joined += np.minimum(*(_partner_counts(*order, groups, size) for order in orders))
    return joined >= np.maximum(_LISTED_SHARE * np.bincount(tokens, minlength=size), 2)[:, None]


def _partner_counts(
    terms: np.ndarray, partners: np.ndarray, groups: Sequence[np.ndarray], size: int
) -> Float[np.ndarray, "vocab group"]:
    """Count the `partners` of those `terms` that are in each group."""
    members = np.zeros((size, len(groups)), np.float32)
    for column, group in enumerate(groups):
        members[group, column] = 1
    wanted = members.sum(1)[terms] > 0
    entries = (np.ones(np.count_nonzero(wanted), np.float32), (partners[wanted], terms[wanted]))
    return scipy.sparse.csr_array(entries, shape=(size, size)) @ members
