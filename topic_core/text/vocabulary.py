"""A corpus's terms, with all that is needed to find them again in new text."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse
from jaxtyping import Bool, Float, Int

from topic_core.arrays.rows import ranges
from topic_core.text.settings import TextSettings
from topic_core.text.words import scripts
from topic_core.text.words.languages import stem
from topic_core.text.words.splitting import normalise_terms, shown_terms

# Values for the settings that older saved vocabularies lack.
_UNSAVED_SETTINGS = {
    "language": "en",
    "segment": False,
    "skip_copies": False,
    "skip_boilerplate": False,
}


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
    languages: tuple[str, ...] = ("en",)  # ISO 639-1 codes, the main one first
    boilerplate: tuple[str, ...] = ()  # runs of words to leave out, with tabs between the words

    def __len__(self) -> int:
        return len(self.terms)

    def __repr__(self) -> str:
        return f"Vocabulary({len(self):,} terms)"

    @functools.cached_property
    def index(self) -> dict[str, int]:
        """Each term's id."""
        return {term: index for index, term in enumerate(self.terms)}

    @functools.cached_property
    def spaced(self) -> pa.Array:
        """The terms with a space between any two words, even in Chinese."""
        terms, phrases = (pa.array(x, pa.large_string()) for x in (self.terms, self.phrases))
        phrases = phrases.filter(scripts.is_unspaced(phrases))
        phrase_of = pc.index_in(terms, value_set=shown_terms(phrases, self.settings.segment))
        return pc.coalesce(phrases.take(phrase_of), terms)

    @functools.cached_property
    def stems(self) -> list[tuple[str, ...]]:
        """The stems of each term's words in the main language, with hyphens taken as spaces."""
        spaced = pc.replace_substring(pc.utf8_lower(self.spaced), "-", " ")
        split = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(spaced))
        words = split.values.dictionary_encode()
        stems = np.array(stem(words.dictionary.to_pylist(), self.languages[0]), object)
        flat, offsets = tuple(stems[words.indices.to_numpy()]), split.offsets.to_numpy().tolist()
        return [flat[start:end] for start, end in itertools.pairwise(offsets)]

    @functools.cached_property
    def contains(self) -> scipy.sparse.csr_array:
        """`contains[a, b]` is 1 where term b is term a or a run of its words."""
        split, term_ids = pc.split_pattern(self.spaced, " "), np.arange(len(self))
        offsets, space = split.offsets.to_numpy(), pa.scalar(" ", pa.large_string())
        lengths, pairs = np.diff(offsets), [(term_ids, term_ids)]
        for length in np.unique(lengths)[:-1].tolist():
            places = np.where(lengths > length, lengths - length + 1, 0)
            starts, shorter = ranges(offsets[:-1], places), term_ids[lengths == length]
            words = (split.values.take(starts + shift) for shift in range(length))
            runs = pc.binary_join_element_wise(*words, space)
            part = pc.index_in(runs, value_set=self.spaced.take(shorter)).fill_null(-1).to_numpy()
            pairs.append((np.repeat(term_ids, places)[part >= 0], shorter[part[part >= 0]]))
        rows, columns = np.concatenate(pairs, axis=1).astype(np.int32)
        marks = np.ones(len(rows), bool)
        matrix = scipy.sparse.csr_array((marks, (rows, columns)), shape=(len(self), len(self)))
        return matrix.astype(np.float32)

    def spell(self, terms: Iterable[str]) -> list[str]:
        """Convert terms that a user typed to this vocabulary's spelling."""
        return normalise_terms(terms, self.settings.lowercase, self.settings.segment)

    def require_segmenter(self) -> None:
        """Refuse to split new text in another way than these terms were found."""
        missing = self.settings.segment and not scripts.can_segment()
        if missing and scripts.is_unspaced(self.spaced).true_count:
            raise scripts.missing_segmenter("The model learned from")

    def to_json(self) -> dict[str, Any]:
        return {
            "terms": self.terms,
            "counts": self.counts.tolist(),
            "is_stop": self.is_stop.astype(int).tolist(),
            "leads_name": self.leads_name.tolist(),
            "phrases": self.phrases,
            "kept": self.kept,
            "languages": self.languages,
            "boilerplate": self.boilerplate,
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
            settings=TextSettings(**_UNSAVED_SETTINGS | saved["settings"]),
            kept=tuple(saved["kept"]),
            languages=tuple(saved.get("languages", ["en"])),
            boilerplate=tuple(saved.get("boilerplate", [])),
        )
