"""Find the terms that are others of a name's kind, as "corn" is to "cotton"."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Float

from cate_jax.selection.candidates import Candidates
from topic_core.arrays.rows import indicator_columns
from topic_core.arrays.vectors import unit_rows
from topic_core.text.corpus import Corpus

_SIBLING_COSINE = 0.3
_CONJUNCTIONS = ("and", "or", "und", "oder", "et", "ou", "y")
_LISTED_SHARE = 0.005  # of a term's uses


def siblings(
    candidates: Candidates, word_vectors: np.ndarray
) -> Bool[np.ndarray, "2 candidate category"]:
    """Mark the likely siblings of each name, and their phrases.

    They are used like the name. The first table has those that "and" or "or" joins to it, and the
    second also those that stand in a list with it, or with one of those.
    """
    features, ids = candidates.features, candidates.ids
    words, corpus = features.centred(word_vectors), features.corpus
    alike = unit_rows(words[ids]) @ features.name_directions(words).T > _SIBLING_COSINE
    alike &= (candidates.holds_name < 0)[:, None]
    enough = np.maximum(_LISTED_SHARE * np.bincount(corpus.tokens, minlength=len(words)), 2)

    def often(counts: np.ndarray) -> np.ndarray:
        return alike & (counts >= enough[:, None])[ids]

    seeds = [mention.seeds for mention in features.mentions]
    joined = coordinations(corpus, seeds)
    listed = often(joined + _comma_neighbours(corpus, seeds))
    groups = [ids[column] for column in listed.T]
    marks = np.zeros((2, len(words), len(seeds)), np.float32)
    marks[0, ids] = often(joined)
    marks[1, ids] = listed | often(
        coordinations(corpus, groups) + _comma_neighbours(corpus, groups)
    )
    return np.stack([features.vocabulary.contains[ids] @ table > 0 for table in marks])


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


def _comma_neighbours(
    corpus: Corpus, groups: Sequence[np.ndarray]
) -> Float[np.ndarray, "vocab group"]:
    """Tokens have no commas. But only in a list do two terms follow each other both ways."""
    orders = (corpus.tokens[:-1], corpus.tokens[1:]), (corpus.tokens[1:], corpus.tokens[:-1])
    return np.minimum(*(_partner_counts(*order, groups, corpus.num_terms) for order in orders))


def _partner_counts(
    terms: np.ndarray, partners: np.ndarray, groups: Sequence[np.ndarray], size: int
) -> Float[np.ndarray, "vocab group"]:
    """Count the `partners` of those `terms` that are in each group."""
    members = indicator_columns(groups, size).toarray()
    wanted = members.sum(1)[terms] > 0
    entries = (np.ones(np.count_nonzero(wanted), np.float32), (partners[wanted], terms[wanted]))
    return scipy.sparse.csr_array(entries, shape=(size, size)) @ members
