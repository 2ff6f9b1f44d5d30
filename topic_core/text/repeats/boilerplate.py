"""Find the long passages, such as footers, that many documents share."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from topic_core.arrays.counting import (
    KeyTable,
    count_distinct,
)
from topic_core.arrays.rows import ranges
from topic_core.arrays.sampling import sample_rows
from topic_core.arrays.spans import Span
from topic_core.text.repeats.runs import Runs
from topic_core.text.words.lexicon import Words, word_ids

RUN = 12  # words in the shortest such passage
_LEAST_DOCUMENTS = 10  # that share a run, within a sample; sampling bounds the work and the result
_SAMPLE_WORDS = 4_000_000
_END_WORDS = 5_000  # a very long document gives the sample only its two ends
_FRINGE_RATIO = 3
_LEAST_OWN_WORDS = 3  # with fewer beside its boilerplate, a document is a copy
_LEAST_WORDS_LEFT = 1_000


@dataclasses.dataclass(frozen=True, eq=False)
class Repetition:
    """The documents that are copies, and the positions `starts[i]:ends[i]` of boilerplate."""

    copies: Bool[np.ndarray, "document"]
    starts: Int[np.ndarray, "run"]
    ends: Int[np.ndarray, "run"]

    @classmethod
    def of_copies(cls, copies: Bool[np.ndarray, "document"]) -> "Repetition":
        return cls(copies, *np.zeros((2, 0), np.int64))

    def in_boilerplate(self, start: int, stop: int) -> Int[np.ndarray, "covered"]:
        """Return the positions of boilerplate in a range, counted from its start."""
        touching = slice(np.searchsorted(self.ends, start), np.searchsorted(self.starts, stop))
        starts, ends = (np.clip(x[touching], start, stop) - start for x in (self.starts, self.ends))
        return ranges(starts, ends - starts)

    def in_copies(self, span: Span) -> Int[np.ndarray, "covered"]:
        """Return the positions of a span that lie in copies."""
        is_copy = self.copies[span.documents]
        return ranges(span.offsets[:-1][is_copy], np.diff(span.offsets)[is_copy])

    def notes(self, boilerplate: Sequence[str]) -> list[str]:
        """Say what is left out, and which setting keeps it."""
        notes = []
        if copies := np.count_nonzero(self.copies):
            notes.append(
                f"Documents that repeat others, and are labelled but not learned from: {copies:,} "
                "(see skip_copies)."
            )
        if words := (self.ends - self.starts).sum():
            example = " ".join(boilerplate[0].split("\t")[:8])
            notes.append(
                f'Words of boilerplate left out: {words:,}, as in "{example} ..." '
                "(see skip_boilerplate)."
            )
        return notes


def mine_boilerplate(words: Words, copies: Bool[np.ndarray, "document"]) -> tuple[str, ...]:
    """Return the long runs of words that many documents share, the commonest first.

    A run's words are joined by tabs, since one word may hold a space.
    """
    sample = _sample(words, copies)
    starts, run, documents = Runs(sample.ids, sample.offsets, RUN).shared(_LEAST_DOCUMENTS)
    if not len(starts):
        return ()
    # A footer plus a word that often precedes it is a shared run too, but a much rarer one. So drop
    # each run that overlaps one `_FRINGE_RATIO` or more times as common.
    commonest = documents.copy()
    for shift in range(1, RUN):
        left = np.flatnonzero(starts[shift:] - starts[:-shift] < RUN)
        for this, other in ((left, left + shift), (left + shift, left)):
            commonest[this] = np.maximum(commonest[this], documents[other])
    good = np.flatnonzero(commonest < _FRINGE_RATIO * documents)
    first = np.sort(good[np.unique(run[good], return_index=True)[1]])
    opening, ends = _merge(starts[first], gap=1)
    order = np.argsort(-documents[np.searchsorted(starts, opening)], stable=True)
    spelled = (
        map(words.lexicon.strings.__getitem__, sample.ids[opening[i] : ends[i]]) for i in order
    )
    passages = tuple(map("\t".join, spelled))
    # If almost no text would be left, the stock sentences are the content, so keep them.
    covered = _merge(starts[good], gap=RUN)
    left_over = len(sample.ids) - (covered[1] - covered[0]).sum()
    return passages if left_over >= _LEAST_WORDS_LEFT else ()


def find_repetition(
    words: Words, copies: Bool[np.ndarray, "document"], boilerplate: Sequence[str]
) -> Repetition:
    """Locate the boilerplate. A document that is little else keeps it, and counts as a copy."""
    if not boilerplate or not len(words.ids):
        return Repetition.of_copies(copies)
    listed = Runs(*word_ids(words, boilerplate, "\t"), RUN)
    keys = np.concatenate([hashes for _, hashes in map(listed.hashes, listed.spans)])
    runs = Runs(words.ids, words.offsets, RUN)
    merged = [_merge(starts, RUN) for starts, _ in runs.find_all(KeyTable(count_distinct(keys)[0]))]
    starts, ends = map(np.concatenate, zip(*merged, strict=True))
    starts = np.maximum(starts, np.concatenate([[0], ends[:-1]]))  # those of two spans may overlap
    owner = np.searchsorted(words.offsets, ends - 1, side="right") - 1
    covered = np.bincount(owner, ends - starts, len(copies))
    hollow = (covered > 0) & (words.lengths - covered < _LEAST_OWN_WORDS)
    return Repetition(copies | hollow, starts[~hollow[owner]], ends[~hollow[owner]])


def _merge(starts: np.ndarray, gap: int) -> tuple[np.ndarray, np.ndarray]:
    """Join runs that start at most `gap` apart and share a word. Returns starts and ends."""
    opens = np.diff(starts, prepend=-2 * RUN) > min(gap, RUN - 1)
    return starts[opens], starts[np.roll(opens, -1)] + RUN


def _sample(words: Words, copies: np.ndarray) -> Words:
    lengths = words.lengths
    chosen = np.sort(sample_rows(lengths.clip(max=2 * _END_WORDS) * ~copies, _SAMPLE_WORDS))
    head = lengths[chosen].clip(max=_END_WORDS)
    tail = (lengths[chosen] - head).clip(max=_END_WORDS)
    starts = np.stack([words.offsets[chosen], words.offsets[chosen + 1] - tail], axis=1)
    ends = words.runs(starts.ravel(), np.stack([head, tail], axis=1).ravel())
    return dataclasses.replace(ends, offsets=ends.offsets[::2])


class MaskedWords(NamedTuple):
    """Words, with what is repeated in them. In the ids that it gives, -1 is a word left out."""

    words: Words
    repetition: Repetition

    def ids_outside_boilerplate(self, span: Span, ahead: int = 0) -> Int[np.ndarray, "position"]:
        """Return a span's ids without boilerplate."""
        ids = span.of(self.words.ids, ahead)
        ids[self.repetition.in_boilerplate(span.start, span.start + len(ids))] = -1
        return ids

    def counted_ids(self, span: Span, ahead: int = 0) -> Int[np.ndarray, "position"]:
        """Return a span's ids without boilerplate and copies."""
        ids = self.ids_outside_boilerplate(span, ahead)
        ids[self.repetition.in_copies(span)] = -1
        return ids
