"""Unicode-aware tokens.

Arrow splits the corpus at white space and finds the distinct chunks. The token pattern then runs
once over those alone, which are a few percent of the text.
"""

import dataclasses
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from jaxtyping import Bool, Int

from topic_core.errors import InputError

_PIECE = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}\u200c\u200d]*+"
_TOKEN = regex.compile(
    rf"""(?|
      (\n)                                                  # the end of a chunk
    | (?i:https?://|ftp://|www\.)[^\n]+                     # addresses are not words
    | (?<![\w.+-])[\w.+-]++@\w[\w.-]*
    | &(?:amp|quot|lt|gt|nbsp|apos|\#\d+);                  # nor is left-over HTML
    | (?i:</?(?:[abip]|br|div|em|li|span|strong|ul)(?:/?>|(?=\n)))
    | \x1b\[[\d;]*m                                         # nor are terminal colours
    | (?i:(?:[cdjlmnst]|qu)'(?=[aeiouhàâéèêîô]\p{{L}}))     # l'amour
    | (
          (?>(?:\p{{L}}\.)+\p{{L}}(?!\w)\.?)(?!_)           # u.s.
        | (?<![\w.])\.(?i:net)(?!\w)
        | {_PIECE}
          (?: (?: [-&] | '(?![sS](?![\p{{L}}\p{{N}}]))      # covid-19, at&t, don't
                | (?<=\d)[.,](?=\d)                         # 3.5
                | \.(?=(?i:net|js|com|org)\b)               # node.js
                | (?:(?:\.\p{{L}})*\.|'[sS]?)?_(?:[&-]_)?   # new_york, u.s._army
              ) {_PIECE} )*+
          (?: (?:\+\+|\#)(?![\p{{L}}\#+]) )?                # c++, c#
      ) (?:'[sS](?!\w))?
    | [^\n]
    )""",
    regex.VERBOSE,
)
_OPEN_ACRONYM = r"^((?:\pL\.)+\pL)$"
_LOOK_ALIKES = {"\u2019": "'", "\u2010": "-", "\u00ad": "", "\ufeff": "", "\u2122": "\u00ae"}
_BATCH_CHARACTERS = 2_000_000


@dataclasses.dataclass(frozen=True)
class Words:
    """Every word of a corpus in order, before phrases and the frequency cut."""

    strings: list[str]
    ids: Int[np.ndarray, "position"]
    offsets: Int[np.ndarray, "document+1"]
    attached: Bool[np.ndarray, "position"]  # only white space lies between it and the word before
    capital: Bool[np.ndarray, "position"]  # written like "Paris"


def split_words(texts: Iterable[str | None], lowercase: bool = True) -> Words:
    """Tokenise documents. `None` and NaN are empty documents."""
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        batches = list(pool.map(_split_at_spaces, text_batches(texts, _BATCH_CHARACTERS)))
    distinct = pa.concat_arrays([chunks.dictionary for chunks, _ in batches]).dictionary_encode()
    pieces = _split_chunks(distinct.dictionary.to_pylist(), lowercase)
    chunk_ids = distinct.indices.to_numpy()
    bounds = np.cumsum([0] + [len(chunks.dictionary) for chunks, _ in batches])

    def expand(index: int) -> tuple[np.ndarray, ...]:
        chunks, offsets = batches[index]
        return pieces.expand(chunk_ids[bounds[index] :][chunks.indices.to_numpy()], offsets)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        expanded = zip(*pool.map(expand, range(len(batches))), strict=True)
    ids, lengths, attached, capital = map(np.concatenate, expanded)
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    return Words(pieces.strings, ids, offsets, attached, capital)


def normalise_terms(terms: Iterable[str], lowercase: bool = True) -> list[str]:
    """Spell terms as the vocabulary does: `New_York` and `New  York` become `new york`."""
    words = split_words(terms, lowercase)
    return [
        " ".join(words.strings[word] for word in words.ids[start:end])
        for start, end in zip(words.offsets[:-1], words.offsets[1:], strict=True)
    ]


def text_batches(texts: Iterable[str | None], characters: int) -> Iterator[list[str]]:
    """Yield the documents in one or more lists of about so many characters. None is ever cut."""
    if (
        isinstance(texts, str | bytes | Mapping)
        or hasattr(texts, "columns")
        or not np.iterable(texts)
    ):
        raise InputError(
            f"Expected a list of strings, one a document, but got a {type(texts).__name__}. "
            "Pass one column of a table, or topic_core.read_documents(path).texts for a file."
        )
    batch: list[str] = []
    size = 0
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            if text is not None and str(text) not in ("nan", "<NA>"):
                raise InputError(f"Document {row} is a {type(text).__name__}, not a string.")
            text = ""
        batch.append(text)
        size += len(text)
        if size >= characters:
            yield batch
            batch, size = [], 0
    yield batch


def _split_at_spaces(texts: list[str]) -> tuple[pa.DictionaryArray, np.ndarray]:
    # Half of an emoji, as JSON exports of tweets hold, is not valid UTF-8.
    encoded = pa.array([text.encode(errors="replace") for text in texts], pa.large_string())
    chunks = pc.utf8_split_whitespace(encoded)
    return chunks.values.dictionary_encode(), chunks.offsets.to_numpy()


@dataclasses.dataclass(frozen=True)
class _Pieces:
    """The words of each distinct chunk: those of chunk c lie at `starts[c]:starts[c + 1]`."""

    strings: list[str]
    starts: Int[np.ndarray, "chunk+1"]
    ends_in_word: Bool[np.ndarray, "chunk"]
    ids: Int[np.ndarray, "piece"]
    opens_chunk: Bool[np.ndarray, "piece"]
    capital: Bool[np.ndarray, "piece"]

    def expand(self, chunks: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return ids, document lengths, `attached` and `capital` for a run of chunks."""
        first = self.starts[chunks]
        sizes = self.starts[chunks + 1] - first
        before = np.concatenate([[0], np.cumsum(sizes)])
        pieces = np.repeat(first - before[:-1], sizes) + np.arange(before[-1])
        follows_word = np.concatenate([[False], self.ends_in_word[chunks]])
        follows_word[offsets] = False
        attached = np.repeat(follows_word[:-1], sizes) & self.opens_chunk[pieces]
        return self.ids[pieces], np.diff(before[offsets]), attached, self.capital[pieces]


def _split_chunks(chunks: list[str], lowercase: bool) -> _Pieces:
    text = "\n".join(["", *chunks, ""])
    for look_alike, plain in _LOOK_ALIKES.items():
        text = text.replace(look_alike, plain)
    # Each match gives a line end, a word, or nothing for what lies between words.
    found = _TOKEN.findall(unicodedata.normalize("NFKC", text))
    matches = pa.array(found, pa.large_string())
    is_end = pc.equal(matches, "\n").to_numpy(zero_copy_only=False)
    is_word = (pc.binary_length(matches).to_numpy() > 0) & ~is_end
    ends, places = np.flatnonzero(is_end), np.flatnonzero(is_word)

    words = matches.take(places)
    capital = pc.match_substring_regex(words, r"^\p{Lu}\p{Ll}").to_numpy(zero_copy_only=False)
    words = pc.replace_substring_regex(words, _OPEN_ACRONYM, r"\1.")
    words = pc.replace_substring(words, "_", " ")
    if lowercase:  # Arrow does not know that a Greek word ends in the final form of sigma
        words = pc.replace_substring_regex(pc.utf8_lower(words), "(.)\u03c3$", "\\1\u03c2")
    encoded = words.dictionary_encode()
    return _Pieces(
        strings=encoded.dictionary.to_pylist(),
        starts=np.cumsum(is_word)[ends],
        ends_in_word=is_word[ends[1:] - 1],
        ids=encoded.indices.to_numpy(),
        opens_chunk=is_end[places - 1],
        capital=capital,
    )
