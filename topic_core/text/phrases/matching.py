"""Find given phrases in text, and choose among those that overlap."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from topic_core.arrays.counting import KeyTable
from topic_core.arrays.on_disk import read
from topic_core.arrays.rows import ranges
from topic_core.arrays.spans import Span, cut_spans
from topic_core.text.words.lexicon import Words, word_ids

_LOOK_AHEAD = 64


class Matches(NamedTuple):
    """Places at which phrases occur."""

    start: Int[np.ndarray, "match"]
    length: Int[np.ndarray, "match"]
    phrase: Int[np.ndarray, "match"]

    def where(self, chosen: Bool[np.ndarray, "match"]) -> "Matches":
        return Matches(*(column.compress(chosen) for column in self))

    def positions(self) -> tuple[Int[np.ndarray, "covered"], Int[np.ndarray, "covered"]]:
        """Return every position that a match covers, and the index of that match."""
        return ranges(self.start, self.length), np.repeat(np.arange(len(self.start)), self.length)


def _together(parts: Iterable[Matches]) -> Matches:
    return Matches(*map(np.concatenate, zip(np.zeros((3, 0), np.int64), *parts, strict=True)))


def edge_keys(node: np.ndarray, word: np.ndarray) -> Int[np.ndarray, "edge"]:
    """Pack each trie edge, a parent `node` and the next `word`, into one 64-bit key.

    At the first level a node is a word id. Deeper down it is the index of the edge that leads to
    it.
    """
    keys = np.left_shift(node, 32, dtype=np.int64)
    keys |= word
    return keys


def step(
    ids: np.ndarray, joined: np.ndarray, start: np.ndarray, node: np.ndarray, length: int
) -> tuple[Int[np.ndarray, "run"], Int[np.ndarray, "run"]]:
    """Extend each run of `length` words by the next word, where that is `joined` to it.

    Returns the starts of the runs that could be extended, and their edge keys.
    """
    longer = np.flatnonzero(joined[length:].take(start))
    start = start.take(longer)
    return start, edge_keys(node.take(longer), ids[length:].take(start))


def walk(
    ids: np.ndarray, joined: np.ndarray, start: np.ndarray, levels: Iterable[KeyTable]
) -> Iterator[tuple[Int[np.ndarray, "run"], Int[np.ndarray, "run"]]]:
    """Go down a trie from all the starts at once.

    For each length from 1 up, yields the starts that still match, and the nodes they have reached.
    """
    node = ids.take(start)
    yield start, node
    for length, level in enumerate(levels, start=1):
        start, keys = step(ids, joined, start, node, length)
        node = level.find(keys)
        known = np.flatnonzero(node >= 0)
        start, node = start.take(known), node.take(known)
        yield start, node
        if not len(start):
            return


class _Trie:
    def __init__(
        self, ids: np.ndarray, offsets: np.ndarray, phrases: np.ndarray, size: int
    ) -> None:
        node = ids[offsets[phrases]]
        self.opens = np.zeros(size + 1, bool)
        self.opens[node] = True
        self.levels: list[KeyTable] = []
        self.phrase_at: list[np.ndarray] = []
        while len(phrases):
            place = offsets[phrases] + len(self.levels) + 1
            edges, node = np.unique(edge_keys(node, ids[place]), return_inverse=True)
            ends = place + 1 == offsets[phrases + 1]
            self.levels.append(KeyTable(edges))
            self.phrase_at.append(np.full(len(edges), -1))
            self.phrase_at[-1][node[ends]] = phrases[ends]
            phrases, node = phrases[~ends], node[~ends]

    def find(self, ids: np.ndarray, joined: np.ndarray) -> Iterator[Matches]:
        if not self.levels:
            return
        runs = walk(ids, joined, np.flatnonzero(self.opens.take(ids)), self.levels)
        next(runs)
        for depth, (start, node) in enumerate(runs):
            phrase = self.phrase_at[depth].take(node)
            yield Matches(start, np.full(len(start), depth + 2), phrase).where(phrase >= 0)


class PhraseFinder:
    """Finds phrases in spans of a corpus, which are cut where none can lie across the border.

    Those that a user `typed` may span punctuation, as "St. Louis" and "rock & roll" do.
    """

    def __init__(self, words: Words, phrases: Sequence[str], typed: Collection[str] = ()) -> None:
        ids, offsets = word_ids(words, phrases) if phrases else np.zeros((2, 1), np.int64)
        self._words, self.lengths = words, np.diff(offsets)
        unknown = np.diff(np.searchsorted(np.flatnonzero(ids < 0), offsets))
        possible = (unknown == 0) & (self.lengths > 1)
        is_typed = np.fromiter(map(set(typed).__contains__, phrases), bool, len(phrases))
        self._mined, self._typed = (
            _Trie(ids, offsets, np.flatnonzero(possible & kind), len(words.lexicon))
            for kind in (~is_typed, is_typed)
        )
        self._inner = np.zeros(len(words.lexicon) + 1, bool)
        self._inner[ids[ranges(offsets[:-1] + 1, self.lengths - 1)]] = True
        self.spans = cut_spans(words.offsets, self._next_border)

    def _next_border(self, position: int) -> int:
        """Return the first position from here on that starts a document or continues no phrase."""
        end = int(self._words.offsets[np.searchsorted(self._words.offsets, position)])
        for start in range(position, end, _LOOK_AHEAD):
            inner = self._inner[read(self._words.ids, start, min(start + _LOOK_AHEAD, end))]
            if not inner.all():
                return start + int(inner.argmin())
        return end

    def find(self, span: Span, ids: Int[np.ndarray, "position"]) -> Matches:
        """Return every match, overlapping or not, in a span's `ids`, where -1 matches nothing."""
        inside = np.ones(span.size + 1, bool)
        inside[span.offsets] = False
        attached = np.append(span.of(self._words.attached), False)
        return _together([*self._mined.find(ids, attached), *self._typed.find(ids, inside)])


def without_overlaps(matches: Matches) -> Matches:
    """Where matches overlap, keep the phrase that is listed first, and then the leftmost."""
    end = int((matches.start + matches.length).max(initial=0))
    kept = []
    taken = np.zeros(end, bool)
    best = np.empty(end, np.int64)
    while len(matches.start):
        positions, owner = matches.positions()
        priority = (matches.phrase * end + matches.start)[owner]
        best[positions] = priority
        np.minimum.at(best, positions, priority)
        wins = np.ones(len(matches.start), bool)
        wins[owner[best[positions] != priority]] = False
        kept.append(matches.where(wins))
        taken[positions[wins[owner]]] = True
        free = np.ones(len(matches.start), bool)
        free[owner[taken[positions]]] = False
        matches = matches.where(free)
    return _together(kept)
