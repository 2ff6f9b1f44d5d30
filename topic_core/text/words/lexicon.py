"""Documents as words, before phrases are joined and rare words dropped."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Bool, Int

from topic_core.arrays.on_disk import gather
from topic_core.arrays.rows import offsets_of
from topic_core.text.words.word_pattern import matching

WORD_ARRAYS = ("ids", "offsets", "attached", "capital")  # the fields of `Words` that are arrays


class Lexicon:
    """A corpus's distinct words. Subsets of the corpus share it, and so its cached conversions."""

    def __init__(self, words: Sequence[str] | pa.Array) -> None:
        self._words = words

    def __len__(self) -> int:
        return len(self._words)

    @functools.cached_property
    def strings(self) -> Sequence[str]:
        return self._words.to_pylist() if isinstance(self._words, pa.Array) else self._words

    @functools.cached_property
    def arrow(self) -> pa.Array:
        return pa.array(self._words, pa.large_string())

    @functools.cached_property
    def has_letter(self) -> Bool[np.ndarray, "string"]:
        return matching(self.arrow, r"\pL")


@dataclasses.dataclass(frozen=True, eq=False)
class Words:
    """Every word of a corpus in order. The arrays by position are memory maps when large."""

    lexicon: Lexicon
    ids: Int[np.ndarray, "position"]
    offsets: Int[np.ndarray, "document+1"]
    attached: Bool[np.ndarray, "position"]  # only white space lies between it and the word before
    capital: Bool[np.ndarray, "position"]  # written like "Paris"
    cache_key: str = dataclasses.field(default="", kw_only=True)  # set if the text is cached

    @classmethod
    def unordered(cls, strings: Sequence[str], ids: np.ndarray, offsets: np.ndarray) -> "Words":
        """Return words of which nothing is known but the documents that they are in."""
        never = np.broadcast_to(False, len(ids))
        return cls(Lexicon(strings), ids, offsets, never, never)

    @property
    def lengths(self) -> Int[np.ndarray, "document"]:
        return np.diff(self.offsets)

    def text(self, document: int, most: int | None = None) -> str:
        """Return a document's words, or the first `most`, without punctuation."""
        start, end = self.offsets[document : document + 2]
        return " ".join(map(self.lexicon.strings.__getitem__, self.ids[start:end][:most].tolist()))

    def take(self, documents: Int[np.ndarray, "chosen"]) -> "Words":
        """Return these documents, in memory."""
        starts = self.offsets[documents]
        return self.runs(starts, self.offsets[documents + 1] - starts)

    def runs(self, starts: Int[np.ndarray, "run"], sizes: Int[np.ndarray, "run"]) -> "Words":
        """Return these runs of words as documents, in memory."""
        ids, attached, capital = (
            gather(array, starts, sizes) for array in (self.ids, self.attached, self.capital)
        )
        return Words(self.lexicon, ids, offsets_of(sizes), attached, capital)


def word_ids(
    words: Words, runs: Sequence[str], separator: str = " "
) -> tuple[Int[np.ndarray, "word"], Int[np.ndarray, "run+1"]]:
    """Return the ids of the words of each run, with -1 for unknown ones, and their offsets."""
    split = pc.split_pattern(pa.array(runs, pa.large_string()), separator)
    wanted = split.values.dictionary_encode()
    # Hashing the few wanted words is cheaper than hashing all that the corpus has.
    index = pc.index_in(words.lexicon.arrow, value_set=wanted.dictionary).fill_null(-1).to_numpy()
    ids = np.full(len(wanted.dictionary), -1, np.int32)
    ids[index[index >= 0]] = np.flatnonzero(index >= 0)
    return ids[wanted.indices.to_numpy()], split.offsets.to_numpy().astype(np.int64)
