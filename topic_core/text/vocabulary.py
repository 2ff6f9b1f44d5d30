"""A corpus's terms, with all that is needed to find them again in new text."""

import dataclasses
import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
import scipy.sparse
import Stemmer
from jaxtyping import Bool, Float, Int

from topic_core.text.settings import TextSettings
from topic_core.text.tokens import normalise_terms


@dataclasses.dataclass(frozen=True, eq=False)
class Vocabulary:
    """Terms, most frequent first. A phrase is spelled with spaces."""

    terms: tuple[str, ...]
    counts: Int[np.ndarray, "vocab"]
    is_stop: Bool[np.ndarray, "vocab"]  # a stop word, or a term without a letter
    leads_name: Float[np.ndarray, "vocab"]  # share of uses like "John" in "John Smith"
    phrases: tuple[str, ...]  # those to join in text; the earlier wins where two overlap
    settings: TextSettings
    kept: tuple[str, ...] = ()  # terms that were exempt from the frequency cut

    def __len__(self) -> int:
        return len(self.terms)

    def __repr__(self) -> str:
        return f"Vocabulary({len(self):,} terms)"

    @functools.cached_property
    def index(self) -> dict[str, int]:
        """Each term's id."""
        return {term: index for index, term in enumerate(self.terms)}

    @functools.cached_property
    def stems(self) -> list[tuple[str, ...]]:
        """The English stems of each term's words, with hyphens taken as spaces."""
        stemmer = Stemmer.Stemmer("english", 0)
        split = (term.lower().replace("-", " ").split() for term in self.terms)
        return [tuple(stemmer.stemWords(words)) for words in split]

    @functools.cached_property
    def contains(self) -> scipy.sparse.csr_array:
        """`contains[a, b]` is 1 where term b is term a or a run of its words."""
        pairs = {(index, index) for index in range(len(self))}
        for index, term in enumerate(self.terms):
            words = term.split(" ")
            for end in range(1, len(words) + 1 if len(words) > 1 else 0):
                parts = (self.index.get(" ".join(words[start:end])) for start in range(end))
                pairs.update((index, part) for part in parts if part is not None)
        rows, columns = np.array(list(pairs), np.int32).reshape(-1, 2).T
        ones = np.ones(len(rows), np.float32)
        return scipy.sparse.csr_array((ones, (rows, columns)), shape=(len(self), len(self)))

    def spell(self, terms: Iterable[str]) -> list[str]:
        """Return terms as a user typed them in this vocabulary's spelling."""
        return normalise_terms(terms, self.settings.lowercase)

    def to_json(self) -> dict[str, Any]:
        return {
            "terms": self.terms,
            "counts": self.counts.tolist(),
            "is_stop": self.is_stop.astype(int).tolist(),
            "leads_name": self.leads_name.tolist(),
            "phrases": self.phrases,
            "kept": self.kept,
            "settings": dataclasses.asdict(self.settings),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Vocabulary":
        return cls(
            terms=tuple(saved["terms"]),
            counts=np.array(saved["counts"], np.int64),
            is_stop=np.array(saved["is_stop"], bool),
            leads_name=np.array(saved["leads_name"], np.float64),
            phrases=tuple(saved["phrases"]),
            settings=TextSettings(**saved["settings"]),
            kept=tuple(saved["kept"]),
        )
