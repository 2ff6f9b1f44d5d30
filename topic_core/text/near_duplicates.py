"""Tell which terms say the same as another, by the stems of their words."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool

from topic_core.text.vocabulary import Vocabulary

_SHORTEST_PREFIX = 4  # letters


class NearDuplicates:
    """Remembers the terms of one list, to keep out any other that shares a stem with one of them.

    A `loose` list also keeps out what the stemmer misses: `dvds` after `dvd`, and `cuban` after
    `cuba`. That suits the terms of one named subject. Elsewhere it would wrongly drop `javascript`
    after `java`, or `c++` after `c`.
    """

    def __init__(self, vocabulary: Vocabulary, loose: bool = False) -> None:
        self._vocabulary, self._loose = vocabulary, loose
        self._stems: set[str] = set()
        self._prefixes: set[str] = set()

    def admit(self, term: int) -> bool:
        """Add a term and return true, unless it is a near duplicate of an earlier one."""
        stems = set(self._vocabulary.stems[term])
        stems = prefixes = stems - {"of"} or stems
        if self._loose:
            stems = {stem.removesuffix("s").strip(".#+") for stem in stems}
            prefixes = stems | {s[:end] for s in stems for end in range(_SHORTEST_PREFIX, len(s))}
        if prefixes & self._stems or stems & self._prefixes:
            return False
        self._stems |= stems
        self._prefixes |= prefixes
        return True


def variants(vocabulary: Vocabulary, terms: Sequence[str]) -> Bool[np.ndarray, "vocab"]:
    """Mark the terms, their inflections, and the phrases that hold any of these."""
    stems = {vocabulary.stems[vocabulary.index[t]] for t in terms if t in vocabulary.index}
    if not stems:
        return np.zeros(len(vocabulary), bool)
    return (
        vocabulary.contains
        @ np.array([term_stems in stems for term_stems in vocabulary.stems], "f4")
        > 0
    )
