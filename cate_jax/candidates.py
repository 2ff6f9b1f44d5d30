"""Which terms may be listed under a category, whatever the rule that ranks them."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float

from topic_core import Corpus, Mentions, Vocabulary

_CONJUNCTIONS = ("and", "or", "und", "oder", "et", "ou", "y")


def listable_terms(
    vocabulary: Vocabulary, mentions: Sequence[Mentions]
) -> Bool[np.ndarray, "vocab"]:
    """Rule out stop words, single letters, first names, and the seeds with their inflections."""
    listable = ~vocabulary.is_stop & (vocabulary.leads_name < _usual_lead(vocabulary) * 0.4 + 0.6)
    listable &= np.array([len(term) > 1 or not term.isascii() for term in vocabulary.terms])
    seeds = [set(vocabulary.stems[seed]) for found in mentions for seed in found.seeds]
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


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """`sphere.normalise` for the host, where a new shape costs no compilation."""
    lengths = np.sqrt(np.einsum("...d,...d->...", rows, rows))[..., None]
    return (rows / np.maximum(lengths, 1e-15)).astype(np.float32)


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
    counts = [np.bincount(partners[np.isin(sides, g)], minlength=len(vocabulary)) for g in groups]
    return np.stack(counts, axis=1).astype(np.float32)
