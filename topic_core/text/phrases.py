"""Find phrases by normalised pointwise mutual information, and cut text into them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Bool, Int

from topic_core.text.tokens import Words

LONGEST_PHRASE = 4
# A longer phrase must hold this share of the uses of its rarer half, or it only splits that half.
_LEAST_SHARE_OF_HALF = 0.3


class Matches(NamedTuple):
    """Places at which phrases occur."""

    start: Int[np.ndarray, "match"]
    length: Int[np.ndarray, "match"]
    phrase: Int[np.ndarray, "match"]

    def where(self, chosen: Bool[np.ndarray, "match"]) -> "Matches":
        return Matches(*(column[chosen] for column in self))

    def positions(self) -> tuple[Int[np.ndarray, "covered"], Int[np.ndarray, "covered"]]:
        """Return every position that a match covers, and the index of that match."""
        owner = np.repeat(np.arange(len(self.start)), self.length)
        first = np.cumsum(self.length) - self.length
        return (self.start - first)[owner] + np.arange(len(owner)), owner


def mine_phrases(
    words: Words,
    content: Bool[np.ndarray, "word"],
    connector: Bool[np.ndarray, "word"],
    threshold: float,
    min_documents: int,
) -> list[str]:
    """Return the corpus's phrases, longest first and then strongest first.

    A phrase is a run of `content` words, perhaps with a `connector` inside, that no punctuation
    cuts. Its score is the normalised PMI of its two sides, at the cut where that is lowest:
    log(p(xy) / p(x) p(y)) / -log p(xy).
    """
    ids, total = words.ids, len(words.ids)
    counts = np.bincount(ids, minlength=len(words.strings))
    content = content & (counts >= min_documents)
    extends = np.append((content | connector)[ids] & words.attached, False)
    start = np.flatnonzero(content[ids])
    gram = ids[start].astype(np.int64)
    gram_counts: dict[tuple[int, ...], int] = {}
    spellings = [(word,) for word in range(len(counts))]
    scored = []

    def count_of(part: tuple[int, ...]) -> int:
        return int(counts[part[0]]) if len(part) == 1 else gram_counts[part]

    for length in range(2, LONGEST_PHRASE + 1):
        longer = extends[start + length - 1]
        start = start[longer]
        keys = gram[longer] * len(counts) + ids[start + length - 1]
        keys, found, spread, start, gram = _frequent(keys, start, words.offsets, min_documents)
        spellings = [(*spellings[key // len(counts)], key % len(counts)) for key in keys.tolist()]
        gram_counts.update(zip(spellings, found.tolist(), strict=True))
        for spelling, count, documents in zip(spellings, found.tolist(), spread, strict=True):
            halves = _halves(spelling, connector) if documents >= min_documents else []
            if not halves:
                continue
            sizes = [(count_of(left), count_of(right)) for left, right in halves]
            chance = max(left * right for left, right in sizes)
            score = np.log(count * total / chance) / np.log(total / count)
            inner = [count_of(part) for pair in halves for part in pair if len(part) > 1]
            if score >= threshold and count >= _LEAST_SHARE_OF_HALF * min(inner, default=0):
                scored.append((-length, -score, " ".join(words.strings[w] for w in spelling)))
    return [phrase for *_, phrase in sorted(scored)]


def _frequent(
    keys: np.ndarray, start: np.ndarray, offsets: np.ndarray, least: int
) -> tuple[np.ndarray, ...]:
    """Return the keys that occur `least` times or more with their counts and document counts,
    and the start and the key index of each of their occurrences."""
    distinct, counts = np.unique(keys, return_counts=True)
    distinct, counts = distinct[counts >= least], counts[counts >= least]
    index = _index_in(keys, distinct)
    start, index = start[index >= 0], index[index >= 0].astype(np.int64)
    pairs = np.sort(index * len(offsets) + np.searchsorted(offsets, start, side="right"))
    first = np.diff(pairs, prepend=-1) != 0
    documents = np.bincount(pairs[first] // len(offsets), minlength=len(distinct))
    return distinct, counts, documents, start, index


def _halves(
    spelling: tuple[int, ...], connector: np.ndarray
) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    """Return each way to cut a candidate in two, without a connector that lies at the cut."""
    if connector[spelling[-1]] or len(set(spelling)) < len(spelling):
        return []
    return [
        (spelling[:cut], spelling[cut + int(connector[spelling[cut]]) :])
        for cut in range(1, len(spelling))
        if not connector[spelling[cut - 1]]
    ]


def _index_in(keys: np.ndarray, distinct: np.ndarray) -> np.ndarray:
    """Return each key's index in `distinct`, or -1. Hashing is several times faster than search."""
    return pc.index_in(pa.array(keys), value_set=pa.array(distinct)).fill_null(-1).to_numpy()


def find_phrases(words: Words, phrases: Sequence[str], typed: Collection[str] = ()) -> Matches:
    """Return every occurrence of the phrases, overlapping or not.

    Those that a user `typed` may span punctuation, as "St. Louis" and "rock & roll" do.
    """
    is_typed = np.array([phrase in typed for phrase in phrases], bool)
    inside = np.ones(len(words.ids) + 1, bool)
    inside[words.offsets] = False
    found = (
        _find(words, phrases, ~is_typed, np.append(words.attached, False)),
        _find(words, phrases, is_typed, inside),
    )
    return Matches(*map(np.concatenate, zip(*found, strict=True)))


def _find(
    words: Words, phrases: Sequence[str], wanted: np.ndarray, attached: np.ndarray
) -> Matches:
    word_ids = {word: index for index, word in enumerate(words.strings)} if wanted.any() else {}
    spelled = {
        index: [word_ids[word] for word in parts]
        for index, parts in enumerate(phrase.split(" ") for phrase in phrases)
        if wanted[index] and len(parts) > 1 and all(word in word_ids for word in parts)
    }
    size = len(words.strings)
    nodes = {index: spelling[0] for index, spelling in spelled.items()}
    opens = np.zeros(size, bool)
    opens[list(nodes.values())] = True
    start = np.flatnonzero(opens[words.ids])
    node = words.ids[start].astype(np.int64)
    found = [Matches(*np.zeros((3, 0), np.int64))]
    length = 1
    while nodes:  # walk one level down a trie of the phrases, at all positions at once
        keys = np.array([nodes[index] * size + spelled[index][length] for index in nodes])
        edges, children = np.unique(keys, return_inverse=True)
        longer = attached[start + length]
        start = start[longer]
        node = _index_in(node[longer] * size + words.ids[start + length], edges)
        start, node = start[node >= 0], node[node >= 0].astype(np.int64)
        length += 1
        nodes = dict(zip(nodes, children.tolist(), strict=True))
        phrase_at = np.full(len(edges), -1)
        for index in [index for index in nodes if len(spelled[index]) == length]:
            phrase_at[nodes.pop(index)] = index
        level = Matches(start, np.full(len(start), length), phrase_at[node])
        found.append(level.where(level.phrase >= 0))
    return Matches(*map(np.concatenate, zip(*found, strict=True)))


def without_overlaps(matches: Matches) -> Matches:
    """Where matches overlap, keep the phrase that is listed first, and then the leftmost."""
    end = int((matches.start + matches.length).max(initial=0))
    kept = [matches.where(np.zeros(len(matches.start), bool))]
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
    return Matches(*map(np.concatenate, zip(*kept, strict=True)))
