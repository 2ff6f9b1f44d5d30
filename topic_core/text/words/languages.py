"""A corpus's languages, their stop words and their stems.

The lists of stopwords-iso hold some nouns, such as "Gott" and "trabajo", and some words that mean
more in another language, such as "war". How the corpus uses a word tells these apart.
"""

import functools
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse
import Stemmer
from jaxtyping import Bool, Int

from topic_core.arrays.sampling import SURVEYED_DOCUMENTS, sample_rows
from topic_core.text.settings import TextSettings
from topic_core.text.words.lexicon import Words
from topic_core.text.words.scripts import normalise
from topic_core.text.words.splitting import normalise_terms
from topic_core.text.words.stop_words import STOP_WORDS, is_listed
from topic_core.text.words.word_pattern import matching

# The stop words that may stand inside a phrase, as in "bank of japan". No library lists them.
_CONNECTORS = {
    "en": ("of",),
    "es": ("de", "del"),
    "fr": ("de", "du"),
    "it": ("di", "del", "della"),
    "pt": ("de", "da", "do"),
}
_SCRIPTS = {"km": "Khmer", "lo": "Lao", "my": "Myanmar", "ta": "Tamil"}
_SAMPLE_WORDS = 300_000
_LEAST_SHARE = 0.02  # of all words, which a language's list must add to those already covered
_MOST_SHARE_A_WORD = 0.004  # so that a few chance words cannot make a language
_PRONOUN_LETTERS = 4  # pronouns may have capitals, and cluster in documents as nouns do
_CLUSTERED = 0.8  # a noun is in under this share of the documents that chance would put it in


class Language(NamedTuple):
    codes: tuple[str, ...]  # ISO 639-1, the main one first
    stop_words: frozenset[str]
    connectors: frozenset[str]


class _Usage(NamedTuple):
    """How a sample of a corpus uses its words."""

    strings: pa.Array  # in lower case
    counts: scipy.sparse.csc_array  # documents x strings
    capitals: Int[np.ndarray, "string"]  # uses with a capital after a word without one
    inner: Int[np.ndarray, "string"]  # all uses after such a word


def find_language(
    words: Words,
    copies: Bool[np.ndarray, "document"],
    settings: TextSettings,
    keep: Collection[str],
) -> Language:
    """Return the languages that the settings name or the text shows, with their stop words.

    English stop words are always included.
    """
    codes, listed = settings.language_codes, set[str]()
    if codes != ("en",):
        usage = _usage(words, copies)
        codes = codes or _detect(usage)
        if codes != ("en",):
            listed = _function_words(usage, codes) - {term.lower() for term in keep}
    extra = normalise_terms(settings.extra_stop_words, True, settings.segment)
    connectors = (word for code in ("en", *codes) for word in _CONNECTORS.get(code, ()))
    return Language(codes, STOP_WORDS.union(listed, extra), frozenset(connectors))


def describe_languages(codes: tuple[str, ...]) -> list[str]:
    """Say which languages were taken, unless it is English alone."""
    if codes == ("en",):
        return []
    import stopwordsiso

    bare = ", ".join(code for code in codes if not stopwordsiso.has_lang(code))
    lack = f" There is no list of stop words for {bare} (see extra_stop_words)." if bare else ""
    return [f"Language: {', '.join(codes)}.{lack}"]


def stem(words: list[str], code: str) -> list[str]:
    """Return the Snowball stems, or the words themselves for a language without a stemmer."""
    try:
        return Stemmer.Stemmer(code, 0).stemWords(words)
    except KeyError:
        return words


@functools.cache
def stop_list(code: str) -> frozenset[str]:
    import stopwordsiso

    if code == "en":
        return STOP_WORDS
    return frozenset(normalise("\n".join(stopwordsiso.stopwords(code))).lower().split("\n"))


def _usage(words: Words, copies: np.ndarray) -> _Usage:
    sizes = words.lengths * ~copies
    documents = np.clip(np.count_nonzero(sizes), 1, SURVEYED_DOCUMENTS)
    sizes = sizes.clip(max=max(_SAMPLE_WORDS // documents, 1000))
    chosen = sample_rows(sizes, _SAMPLE_WORDS)
    sample = words.runs(words.offsets[chosen], sizes[chosen])
    used = pa.array(sample.ids).dictionary_encode()
    lower = pc.utf8_lower(words.lexicon.arrow.take(used.dictionary)).dictionary_encode()
    ids, size = lower.indices.to_numpy()[used.indices.to_numpy()], len(lower.dictionary)
    inner = sample.attached & ~np.roll(sample.capital, 1)
    entries = (np.ones(len(ids), np.float32), ids.copy(), sample.offsets)
    return _Usage(
        strings=lower.dictionary,
        counts=scipy.sparse.csr_array(entries, shape=(len(sample.offsets) - 1, size)).tocsc(),
        capitals=np.bincount(ids[inner & sample.capital], minlength=size),
        inner=np.bincount(ids[inner], minlength=size),
    )


def _detect(usage: _Usage) -> tuple[str, ...]:
    """Take the list that covers most words, then the one that adds most, and so on."""
    import stopwordsiso

    counts = usage.counts.sum(0)
    telling = ~matching(usage.strings, r"^[a-z]$|^\PL*$")
    share = counts * telling / max(counts.sum(), 1)
    # Words that are used once tell too little in a tiny corpus, and are most of the work.
    common = np.flatnonzero((counts > 1) & telling)
    strings, share = usage.strings.take(common).to_pylist(), share[common]
    index = dict(zip(strings, range(len(strings)), strict=True))
    lists = {
        code: np.array([index[word] for word in index.keys() & stop_list(code)], np.intp)
        for code in sorted(stopwordsiso.langs())
    }
    left, codes = share.clip(max=_MOST_SHARE_A_WORD), list[str]()
    for code, script in _SCRIPTS.items():  # with no stop-word list, detect by script
        lists[code] = np.flatnonzero(matching(usage.strings.take(common), rf"^\p{{{script}}}"))
    while True:
        best = max(lists, key=lambda code: left[lists[code]].sum())
        if left[lists[best]].sum() <= _LEAST_SHARE * (1 + len(codes) / 4):
            return tuple(sorted(codes, key=lambda code: -share[lists[code]].sum())) or ("en",)
        codes.append(best)
        left[lists[best]] = 0


def _function_words(usage: _Usage, codes: tuple[str, ...]) -> set[str]:
    """Return the listed words, but for those that the corpus uses as content."""
    lists = [stop_list(code).union(_unlisted(usage.strings, code)) for code in codes]
    on_list = np.stack([is_listed(usage.strings, listed) for listed in lists], axis=1)
    used = np.flatnonzero(on_list.any(1))
    strings, on_list, counts = usage.strings.take(used), on_list[used], usage.counts[:, used]
    letters, hits = pc.utf8_length(strings).to_numpy(), counts @ on_list.astype(np.float32)
    is_function = np.zeros(len(used), bool)
    for listed, home in zip(on_list.T, (hits == hits.max(1, keepdims=True)).T, strict=True):
        at_home = counts.T @ home >= counts.sum(0) / 2
        clusters = _clusters(counts[home], usage.counts.sum(1)[home]) & (letters > _PRONOUN_LETTERS)
        is_function |= listed & at_home & ~clusters
    is_function &= (usage.capitals <= usage.inner / 2 + 1)[used] | (letters < _PRONOUN_LETTERS)
    return set().union(*lists) - set(strings.filter(~is_function).to_pylist())


def _clusters(counts: scipy.sparse.csc_array, lengths: np.ndarray) -> Bool[np.ndarray, "string"]:
    """Mark the words that are in far fewer documents than chance would put them in."""
    sizes, documents = np.unique(lengths, return_counts=True)
    by_chance = -np.expm1(-np.outer(counts.sum(0), sizes / max(lengths.sum(), 1))) @ documents
    return (counts > 0).sum(0) < _CLUSTERED * by_chance - 2


def _unlisted(strings: pa.Array, code: str) -> list[str]:
    """Return the function words that a list misses for the way they are written."""
    if code == "ja":  # ICU cuts endings off verbs, and no list has all the bits
        return strings.filter(matching(strings, r"^\p{Hiragana}{1,2}$")).to_pylist()
    if code == "el":  # the list has no accents
        bare = pc.replace_substring(pc.utf8_normalize(strings, "NFD"), "\u0301", "")
        return strings.filter(is_listed(bare, stop_list(code))).to_pylist()
    return []
