"""What a word is, and how it is spelled.

The input is chunks: the distinct strings that lie between white space. Most are one plain word,
perhaps in punctuation, and Arrow takes those. Only the rest need the token pattern.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from jaxtyping import Bool, Int

from topic_core.arrays.rows import offsets_of, ranges
from topic_core.text.words.scripts import normalise

_PIECE = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}\u200c\u200d]*+"
_TOKEN = regex.compile(
    rf"""(?!\n)(?:
      (?i:https?://|ftp://|www\.)[^\n]+                     # addresses are not words
    | (?<![\w.+-])[\w.+-]++@\w[\w.-]*
    | &(?:amp|quot|lt|gt|nbsp|apos|\#\d+);                  # nor is left-over HTML
    | (?i:</?(?:[abip]|br|div|em|li|span|strong|ul)(?:/?>|(?=\n)))
    | \x1b\[[\d;]*m                                         # nor are terminal colours
    | (?i:(?:[cdjlmnst]|qu)'(?=[aeiouhàâéèêîô]\p{{L}}))     # l'amour
    )
    | (   \n                                                # the end of a chunk
        | (?>(?:\p{{L}}\.)+\p{{L}}(?!\w)\.?)(?!_)           # u.s.
        | (?<![\w.])\.(?i:net)(?!\w)
        | {_PIECE}
          (?: (?: [-&] | '(?![sS](?![\p{{L}}\p{{N}}]))      # covid-19, at&t, don't
                | (?<=\d)[.,](?=\d)                         # 3.5
                | \.(?=(?i:net|js|com|org)\b)               # node.js
                | (?:(?:\.\p{{L}})*\.|'[sS]?)?_(?:[&-]_)?   # new_york, u.s._army
              ) {_PIECE} )*+
          (?: (?:\+\+|\#)(?![\p{{L}}\#+]) )?                # c++, c#
      ) (?:'(?<!\n')[sS](?!\w))?
    | [^\n]
    """,
    regex.VERBOSE,
)
_OPEN_ACRONYM = r"^((?:\pL\.)+\pL)$"
LOOK_ALIKES = {"\u2019": "'", "\u2010": "-", "\u00ad": "", "\ufeff": "", "\u2122": "\u00ae"}
# Letters that NFKC leaves alone and that need no care in lower case: most of Latin and Cyrillic.
_LETTERS = "[0-9A-Za-zÀ-ÖØ-öø-ĝŁ-ňŊ-ž\u0400-\u045f]+"
_PLAIN = rf"^(?:{_LETTERS}(?:-{_LETTERS})*|[0-9]+(?:[.,][0-9]+)+)$"
_ONLY_TURKISH = "[\u0130\u0131\u011e\u011f]"


class Spelled(NamedTuple):
    """The words of each chunk: those of chunk c lie at `starts[c]:starts[c + 1]`."""

    strings: pa.Array  # distinct, in the order of their first use
    starts: Int[np.ndarray, "chunk+1"]
    ends_in_word: Bool[np.ndarray, "chunk"]
    ids: Int[np.ndarray, "word"]
    opens_chunk: Bool[np.ndarray, "word"]
    capital: Bool[np.ndarray, "word"]


def spell_chunks(chunks: pa.Array, lowercase: bool) -> Spelled:
    opened = pc.ascii_ltrim(chunks, "([\"'$#*^")
    cores = pc.ascii_rtrim(opened, ".,;:!?\"')]%*-")
    whole, after, bare = (pc.binary_length(part).to_numpy() for part in (chunks, opened, cores))
    owners = pc.ends_with(cores, "'s")
    cores = pc.replace_with_mask(
        cores, owners, pc.utf8_slice_codeunits(cores.filter(owners), 0, -2)
    )
    others = np.flatnonzero(~_plain(cores))
    unusual, unusual_sizes, unusual_ends, unusual_opens = _find_words(
        chunks.take(others).to_pylist()
    )

    sizes, ends_in_word = np.ones(len(chunks), np.int32), bare == after
    sizes[others], ends_in_word[others] = unusual_sizes, unusual_ends
    starts = offsets_of(sizes)
    source = np.repeat(np.arange(len(chunks)), sizes)
    source[ranges(starts[others], unusual_sizes)] = len(chunks) + np.arange(len(unusual))

    written = pa.concat_arrays([cores, unusual])
    spelled = pa.concat_arrays([pc.utf8_lower(cores), _lower(unusual)]) if lowercase else written
    encoded = spelled.take(source).dictionary_encode()
    return Spelled(
        strings=encoded.dictionary,
        starts=starts,
        ends_in_word=ends_in_word,
        ids=encoded.indices.to_numpy(),
        opens_chunk=np.append(whole == after, unusual_opens)[source],
        capital=matching(written, r"^\p{Lu}\p{Ll}")[source],
    )


def _plain(cores: pa.Array) -> Bool[np.ndarray, "chunk"]:
    is_plain = flags(pc.ascii_is_alnum(cores))
    unsure = np.flatnonzero(~is_plain)
    is_plain[unsure] = matching(cores.take(unsure), _PLAIN)
    return is_plain


def _find_words(chunks: list[str]) -> tuple[pa.Array, np.ndarray, np.ndarray, np.ndarray]:
    """Return the words, each chunk's number of them and whether it ends in one, and whether each
    word opens its chunk."""
    text = "\n".join(["", *chunks, ""])
    for look_alike, plain in LOOK_ALIKES.items():
        text = text.replace(look_alike, plain)
    # Each match gives a line end, a word, or nothing for what lies between words.
    matches = pa.array(_TOKEN.findall(normalise(text), concurrent=False), pa.large_string())
    is_end = flags(pc.equal(matches, pa.scalar("\n", matches.type)))
    is_word = (pc.binary_length(matches).to_numpy() > 0) & ~is_end
    ends, places = np.flatnonzero(is_end), np.flatnonzero(is_word)
    words = pc.replace_substring_regex(matches.take(places), _OPEN_ACRONYM, r"\1.")
    words = pc.replace_substring(words, "_", " ")
    return words, np.diff(np.cumsum(is_word)[ends]), is_word[ends[1:] - 1], is_end[places - 1]


def _lower(words: pa.Array) -> pa.Array:
    """Arrow knows neither that Turkish has a dotless i, nor that Greek has a final sigma."""
    turkish = pc.match_substring_regex(words, _ONLY_TURKISH)
    words = pc.utf8_lower(pc.if_else(turkish, pc.replace_substring(words, "I", "\u0131"), words))
    words = pc.replace_substring(words, "i\u0307", "i")  # what Python's `lower` makes of U+0130
    return pc.replace_substring_regex(words, "([^ -])\u03c3($|[ -])", "\\1\u03c2\\2")


def matching(strings: pa.Array, pattern: str) -> Bool[np.ndarray, "string"]:
    return flags(pc.match_substring_regex(strings, pattern))


def flags(array: pa.BooleanArray) -> Bool[np.ndarray, "string"]:
    return array.to_numpy(zero_copy_only=False, writable=True)
