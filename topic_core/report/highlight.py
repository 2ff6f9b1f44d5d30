"""Find terms in text as it was written, and cut an excerpt around them."""

import bisect
import functools
import itertools
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import regex

from topic_core.text.words.scripts import UNSPACED
from topic_core.text.words.word_pattern import LOOK_ALIKES

_UNSPACED = regex.compile(UNSPACED)
_LOOK_ALIKES = LOOK_ALIKES | {"_": " "}
_ONE_CASE = str.maketrans("\u03c2\u0131", "\u03c3i")  # the final sigma and the dotless i
_LEAD = 60  # characters of context before the first term


class Piece(NamedTuple):
    text: str
    kind: str  # "" for plain text


def excerpt(
    text: str, kinds: Mapping[str, str], length: int, scan: int, lowercase: bool = True
) -> list[Piece]:
    """Return about `length` characters, from where the first `scan` are richest in the terms.

    `kinds` gives each term the kind of its pieces.
    """
    shown = " ".join(text[:scan].split())
    spans = _find(shown, kinds, lowercase)
    start = _best_start(spans, length) if len(shown) > length else 0
    start = _word_edge(shown, min(start, max(len(shown) - length, 0)), spans)
    end = _word_edge(shown, start + length, spans)
    pieces, at = [Piece("… " * (start > 0), "")], start
    for first, last, term in spans:
        if start <= first and last <= end:
            pieces += [Piece(shown[at:first], ""), Piece(shown[first:last], kinds[term])]
            at = last
    more = end < len(shown) or len(text) > scan
    pieces.append(Piece(shown[at:end].rstrip() + " …" * more, ""))
    return [piece for piece in pieces if piece.text]


def _find(text: str, kinds: Mapping[str, str], lowercase: bool) -> list[tuple[int, int, str]]:
    """Return the start, end and term of each match. The longer of two overlapping ones wins."""
    folded, ends = _fold(text, lowercase)
    matches = sorted(
        (bisect.bisect_right(ends, first), -bisect.bisect_left(ends, last) - 1, term)
        for term in kinds
        for spelling in _spellings(term, lowercase)
        for first, last in _whole_matches(folded, spelling)
    )
    spans: list[tuple[int, int, str]] = []
    for first, negated_end, term in matches:
        if not spans or first >= spans[-1][1]:
            spans.append((first, -negated_end, term))
    return spans


def _fold(text: str, lowercase: bool) -> tuple[str, Sequence[int]]:
    """Return the text in one spelling, and where each of its characters ends in that."""
    if text.isascii():
        return (text.lower() if lowercase else text).replace("_", " "), range(1, len(text) + 1)
    parts = list(map(_fold_character, text, itertools.repeat(lowercase)))
    return "".join(parts), list(itertools.accumulate(map(len, parts)))


@functools.lru_cache(2**14)
def _fold_character(character: str, lowercase: bool) -> str:
    # Decomposed, a letter's spelling does not depend on its neighbours.
    plain = unicodedata.normalize("NFKD", _LOOK_ALIKES.get(character, character))
    return plain.lower().translate(_ONE_CASE).replace("i\u0307", "i") if lowercase else plain


@functools.lru_cache(2**10)
def _spellings(term: str, lowercase: bool) -> set[str]:
    folded = _fold(term, lowercase)[0]
    joined = folded.replace(" ", "") if _UNSPACED.search(folded) else folded
    return {folded, joined, folded.removesuffix(".")} - {""}


def _whole_matches(text: str, term: str) -> Iterator[tuple[int, int]]:
    first = text.find(term)
    while first >= 0:
        last = first + len(term)
        before, after = text[first - 1 : first], text[last : last + 1]
        is_another = after in ("+", "#") and not text[last + 1 : last + 2].isalpha()  # c, c++
        if not (_joins(before, term[0]) or _joins(after, term[-1]) or is_another):
            yield first, last
        first = text.find(term, first + 1)


def _joins(neighbour: str, edge: str) -> bool:
    """Tell whether a neighbouring character belongs to the same word as a term's edge."""
    if not neighbour or unicodedata.category(neighbour)[0] not in "LMN":
        return False
    return not _UNSPACED.search(neighbour + edge)


def _best_start(spans: Sequence[tuple[int, int, str]], length: int) -> int:
    starts = [first for first, _, _ in spans]

    def richness(start: int) -> int:
        inside = slice(*(bisect.bisect_left(starts, at) for at in (start, start + length - 20)))
        return len({term for _, _, term in spans[inside]}) + (start == 0)  # openings read best

    return max([0, *(max(first - _LEAD, 0) for first in starts[:100])], key=richness)


def _word_edge(text: str, at: int, spans: Sequence[tuple[int, int, str]]) -> int:
    """Move a cut back to the start of its word or phrase, if that is near."""
    if at >= len(text):
        return len(text)
    at = text.rfind(" ", max(at - 30, 0), at) + 1 or (at if at > 30 else 0)
    return next((first for first, last, _ in spans if first < at < last), at)
