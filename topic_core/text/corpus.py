"""Documents as term ids."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse
from jaxtyping import Bool, Int

from topic_core.errors import InputError
from topic_core.fingerprint import fingerprint
from topic_core.text.phrases import Matches, find_phrases, mine_phrases, without_overlaps
from topic_core.text.settings import TextSettings
from topic_core.text.stop_words import CONNECTORS, STOP_WORDS
from topic_core.text.tokens import Words, normalise_terms, split_words, text_batches
from topic_core.text.vocabulary import Vocabulary

_BATCH_CHARACTERS = 30_000_000
_UNSPACED_RUN = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"


@dataclasses.dataclass(frozen=True, eq=False)
class Corpus:
    """Document d is `tokens[offsets[d]:offsets[d + 1]]`. Empty documents keep their place.

    Stop words are among the tokens, flagged by `vocabulary.is_stop`; terms under the cut are not.
    """

    tokens: Int[np.ndarray, "token"]
    offsets: Int[np.ndarray, "document+1"]
    vocabulary: Vocabulary
    words: Words

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        sizes = f"{len(self):,} documents, {self.num_words:,} words, {len(self.vocabulary):,} terms"
        return f"Corpus({sizes})"

    @property
    def num_words(self) -> int:
        """Words in the text, before phrases are joined and rare terms dropped."""
        return len(self.words.ids)

    @property
    def lengths(self) -> Int[np.ndarray, "document"]:
        return np.diff(self.offsets)

    @functools.cached_property
    def repeats(self) -> Bool[np.ndarray, "document"]:
        """Whether each document copies an earlier one. An empty one never does."""
        first: dict[bytes, int] = {}
        copies = [
            end > start and first.setdefault(self.words.ids[start:end].tobytes(), row) != row
            for row, (start, end) in enumerate(itertools.pairwise(self.words.offsets))
        ]
        return np.array(copies, bool)

    @functools.cached_property
    def fingerprint(self) -> str:
        """A short name for the content and the settings."""
        return fingerprint(self.tokens, self.offsets, self.vocabulary.to_json())

    def parts(self, tokens: int) -> Iterator["Corpus"]:
        """Yield runs of whole documents, of about so many tokens each, in memory."""
        cuts = np.searchsorted(self.offsets, np.arange(tokens, self.offsets[-1], tokens))
        for first, last in itertools.pairwise(np.unique([0, *cuts, len(self)])):
            yield self.take(np.arange(first, last))

    def take(self, documents: Int[np.ndarray, "chosen"]) -> "Corpus":
        """Return the corpus of these documents, in memory, with the same vocabulary."""
        documents, words = np.asarray(documents, np.int64), self.words
        places, offsets = _places(words.offsets, documents)
        chosen = Words(
            words.strings, words.ids[places], offsets, words.attached[places], words.capital[places]
        )
        places, offsets = _places(self.offsets, documents)
        part = Corpus(self.tokens[places], offsets, self.vocabulary, chosen)
        vars(part)["repeats"] = self.repeats[documents]
        return part

    def document_term(self) -> scipy.sparse.csr_array:
        """Return the documents x terms matrix of counts."""
        return _count_matrix(self.tokens, self.offsets, len(self.vocabulary))

    def keeping(self, terms: Iterable[str]) -> "Corpus":
        """Return the corpus with these words or phrases as terms, wherever they occur at all."""
        wanted = self.vocabulary.spell(terms)
        if all(term in self.vocabulary.index for term in wanted):
            return self
        return assemble_corpus(
            self.words, self.vocabulary.settings, [*self.vocabulary.kept, *wanted]
        )


def build_corpus(
    texts: Iterable[str | None], settings: TextSettings | None = None, keep: Iterable[str] = ()
) -> Corpus:
    """Tokenise documents, join their phrases and drop rare terms.

    The words and phrases in `keep` become terms wherever they occur, however rare they are.
    """
    settings = settings or TextSettings()
    words = split_words(texts, settings.lowercase)
    if not len(words.ids):
        raise InputError(
            f"The corpus is empty: its {len(words.offsets) - 1} documents hold no words. "
            "Check the file and the text column."
        )
    _refuse_unspaced_text(words)
    return assemble_corpus(words, settings, normalise_terms(keep, settings.lowercase))


def encode(texts: Iterable[str | None], vocabulary: Vocabulary) -> Corpus:
    """Tokenise new documents just as those that `vocabulary` was built from."""
    return encode_words(split_words(texts, vocabulary.settings.lowercase), vocabulary)


def encode_batches(texts: Iterable[str | None], vocabulary: Vocabulary) -> Iterator[Corpus]:
    """`encode` a part at a time, so that memory does not grow with the number of documents."""
    return (encode(batch, vocabulary) for batch in text_batches(texts, _BATCH_CHARACTERS))


def encode_words(words: Words, vocabulary: Vocabulary) -> Corpus:
    """`encode` for documents that are already split into words."""
    matches = without_overlaps(find_phrases(words, vocabulary.phrases, vocabulary.kept))
    strings, ids, offsets, _ = _join(words, vocabulary.phrases, matches)
    term_ids = np.array([vocabulary.index.get(string, -1) for string in strings], np.int32)
    return Corpus(*_drop_unknown(term_ids[ids], offsets), vocabulary, words)


def assemble_corpus(words: Words, settings: TextSettings, keep: Sequence[str]) -> Corpus:
    """`build_corpus` for documents that are already split, and terms that are already spelled."""
    stop_words = STOP_WORDS | set(normalise_terms(settings.extra_stop_words))
    phrases = sorted({term for term in keep if " " in term}, key=lambda t: (-t.count(" "), t))
    if settings.phrases:
        content = ~mark_stop_words(words.strings, stop_words) & ~_matching(words.strings, " ")
        connector = np.array([word.lower() in CONNECTORS for word in words.strings])
        mined = mine_phrases(
            words, content, connector, settings.phrase_threshold, settings.phrase_min_documents
        )
        phrases = list(dict.fromkeys(phrases + mined))

    # A phrase that mostly loses to overlapping ones would take its words under the cut with it.
    matches = find_phrases(words, phrases, keep)
    wins = np.bincount(without_overlaps(matches).phrase, minlength=len(phrases))
    least = max(settings.min_count, settings.min_documents, settings.phrase_min_documents)
    worthwhile = (wins >= least) | np.array([phrase in keep for phrase in phrases], bool)
    matches = without_overlaps(matches.where(worthwhile[matches.phrase]))
    strings, ids, offsets, leads_name = _join(words, phrases, matches)

    counts = np.bincount(ids, minlength=len(strings))
    kept = counts >= settings.min_count
    if settings.min_documents > 1:
        present = _count_matrix(ids, offsets, len(strings)).indices
        kept &= np.bincount(present, minlength=len(strings)) >= settings.min_documents
    kept[_occurring(keep, strings, counts)] = True
    order = sorted(np.flatnonzero(kept).tolist(), key=lambda i: (-counts[i], strings[i]))
    term_ids = np.full(len(strings), -1, np.int32)
    term_ids[order] = np.arange(len(order))
    terms = tuple(strings[index] for index in order)
    leading = np.bincount(ids[leads_name], minlength=len(strings))
    vocabulary = Vocabulary(
        terms=terms,
        counts=counts[order],
        is_stop=mark_stop_words(terms, stop_words),
        leads_name=np.round(leading[order] / np.maximum(counts[order], 1), 2),
        phrases=tuple(phrase for phrase, wanted in zip(phrases, worthwhile, strict=True) if wanted),
        kept=tuple(dict.fromkeys(keep)),
        settings=settings,
    )
    return Corpus(*_drop_unknown(term_ids[ids], offsets), vocabulary, words)


def _places(offsets: np.ndarray, documents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sizes = offsets[documents + 1] - offsets[documents]
    new = np.concatenate([[0], np.cumsum(sizes)])
    return np.repeat(offsets[documents] - new[:-1], sizes) + np.arange(new[-1]), new


def _join(
    words: Words, phrases: Sequence[str], matches: Matches
) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
    """Put each matched phrase in place of its words.

    Returns the strings, ids and offsets, and whether each token opens a run of capitalised words.
    """
    index = {word: position for position, word in enumerate(words.strings)}
    phrase_ids = np.array([index.setdefault(phrase, len(index)) for phrase in phrases], np.int32)
    ids = words.ids.copy()
    ids[matches.positions()[0]] = -1
    ids[matches.start] = phrase_ids[matches.phrase]
    leads_name = words.capital & np.append((words.capital & words.attached)[1:], False)
    leads_name[matches.start] = leads_name[matches.start + matches.length - 1]
    return list(index), *_drop_unknown(ids, words.offsets), leads_name[ids >= 0]


def _occurring(terms: Sequence[str], strings: list[str], counts: np.ndarray) -> list[int]:
    """Return the ids of the terms that occur, and of the longer terms that hold them."""
    padded = [f" {term} " for term in terms]
    used = [(i, f" {strings[i]} ") for i in np.flatnonzero(counts).tolist()] if terms else []
    holders = [(index, string) for index, string in used if string.count(" ") > 2]
    inside = {term for term in padded if any(term in string for _, string in holders)}
    wanted = set(terms)
    return [
        index
        for index, string in enumerate(strings)
        if string in wanted and (counts[index] or f" {string} " in inside)
    ] + [index for index, string in holders if any(term in string for term in inside)]


def _drop_unknown(ids: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return ids[ids >= 0], offsets - np.searchsorted(np.flatnonzero(ids < 0), offsets)


def _count_matrix(ids: np.ndarray, offsets: np.ndarray, size: int) -> scipy.sparse.csr_array:
    # Sorting by way of columns takes linear time; `sum_duplicates` alone sorts every row.
    entries = (np.ones(len(ids), np.float32), ids, offsets.astype(np.int32))
    by_term = scipy.sparse.csr_array(entries, shape=(len(offsets) - 1, size)).tocsc()
    by_term.sum_duplicates()
    return by_term.tocsr()


def _matching(strings: Sequence[str], pattern: str) -> Bool[np.ndarray, "string"]:
    found = pc.match_substring_regex(pa.array(strings, pa.large_string()), pattern)
    return found.to_numpy(zero_copy_only=False)


def mark_stop_words(
    strings: Sequence[str], stop_words: frozenset[str]
) -> Bool[np.ndarray, "string"]:
    listed = np.array([string.lower() in stop_words for string in strings], bool)
    return listed | ~_matching(strings, r"\pL")


def _refuse_unspaced_text(words: Words) -> None:
    counts = np.bincount(words.ids, minlength=len(words.strings))
    long = [i for i, word in enumerate(words.strings) if len(word) >= 8 and not word.isascii()]
    unspaced = _matching([words.strings[i] for i in long], f"(?:{_UNSPACED_RUN}\\pM*){{8}}")
    sentences = counts[long][unspaced].sum()
    if sentences > 0.2 * counts.sum():
        raise InputError(
            "The text has no spaces between its words, as in Chinese, Japanese or Thai. Segment it "
            "first (with jieba, fugashi or pythainlp, say) and join the words with spaces."
        )
