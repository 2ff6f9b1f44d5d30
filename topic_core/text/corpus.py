"""Documents as term ids."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import scipy.sparse
from jaxtyping import Bool, Int

from topic_core.arrays.counting import count_items
from topic_core.arrays.on_disk import gather, read, return_free_memory
from topic_core.arrays.spans import cut_spans
from topic_core.arrays.threads import in_parallel
from topic_core.errors import InputError
from topic_core.fingerprint import fingerprint
from topic_core.text.building import copies_in, tokens_of, words_of
from topic_core.text.phrases.joining import encode_tokens
from topic_core.text.repeats.boilerplate import Repetition, find_repetition
from topic_core.text.settings import TextSettings
from topic_core.text.vocabulary import Vocabulary
from topic_core.text.words import scripts
from topic_core.text.words.batches import text_batches
from topic_core.text.words.languages import describe_languages
from topic_core.text.words.spelling import matching
from topic_core.text.words.splitting import Words, normalise_terms, spaced_terms, split_batches
from topic_core.text.words.stop_words import STOP_WORDS

_ENCODED_BYTES = 30_000_000
_HASHED_TOKENS = 2**20
_MOST_UNSEGMENTED = 0.01  # the share of words that may be whole clauses, without a segmenter


@dataclasses.dataclass(frozen=True, eq=False)
class Corpus:
    """Document d is `tokens[offsets[d]:offsets[d + 1]]`. Empty documents keep their place.

    Stop words are among the tokens, flagged by `vocabulary.is_stop`; boilerplate and terms under
    the cut are not. A large corpus's tokens are a read-only memory map: use `parts` or `take`.
    """

    tokens: Int[np.ndarray, "token"]
    offsets: Int[np.ndarray, "document+1"]
    vocabulary: Vocabulary
    words: Words
    # The documents as they were given, where they can be read again. An encoder reads these.
    texts: Sequence[str | None] | None = dataclasses.field(default=None, kw_only=True)

    @classmethod
    def of_terms(cls, tokens: np.ndarray, offsets: np.ndarray, vocabulary: Vocabulary) -> "Corpus":
        """Return a corpus with no text behind it: its words are its terms."""
        never = np.broadcast_to(False, len(tokens))
        words = Words(vocabulary.terms, tokens, offsets, never, never)  # type: ignore[arg-type]
        return cls(tokens, offsets, vocabulary, words)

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
    def repetition(self) -> Repetition:
        copies = copies_in(self.words, self.vocabulary.settings)
        return find_repetition(self.words, copies, self.vocabulary.boilerplate)

    @functools.cached_property
    def repeats(self) -> Bool[np.ndarray, "document"]:
        """Whether each document is a copy, which the vocabulary's counts leave out."""
        return self.repetition.copies

    @property
    def notes(self) -> list[str]:
        """Sentences that tell a user what was assumed about the text, and left out of it."""
        languages, boilerplate = self.vocabulary.languages, self.vocabulary.boilerplate
        return describe_languages(languages) + self.repetition.notes(boilerplate)

    @functools.cached_property
    def fingerprint(self) -> str:
        """A short name for the content and the settings."""
        starts = range(0, len(self.tokens), _HASHED_TOKENS)
        blocks = in_parallel(
            lambda at: fingerprint(read(self.tokens, at, at + starts.step)), starts
        )
        return fingerprint(*blocks, self.offsets, self.repeats, self.vocabulary.to_json())

    def parts(self, tokens: int, rows: np.ndarray | None = None) -> Iterator["Corpus"]:
        """Yield all documents, or these `rows`, in runs of about so many tokens, in memory."""
        rows = np.arange(len(self)) if rows is None else rows
        offsets = np.append(0, np.cumsum(self.lengths[rows]))
        cuts = np.searchsorted(offsets, np.arange(tokens, offsets[-1], tokens))
        for first, last in itertools.pairwise(np.unique([0, *cuts, len(rows)])):
            yield self.take(rows[first:last])

    def take(self, documents: npt.ArrayLike) -> "Corpus":
        """Return the corpus of some documents, by number or by mask, in memory."""
        documents = _numbers(np.asarray(documents), len(self))
        starts = self.offsets[documents]
        sizes = self.offsets[documents + 1] - starts
        tokens, offsets = gather(self.tokens, starts, sizes), np.append(0, np.cumsum(sizes))
        part = Corpus(tokens, offsets, self.vocabulary, self.words.take(documents))
        vars(part)["repeats"] = self.repeats[documents]
        return part

    def document_term(self) -> scipy.sparse.csr_array:
        """Return the documents x terms matrix of counts, in memory."""
        offsets = self.offsets.astype(np.int32 if len(self.tokens) < 2**31 else np.int64)
        entries = (np.ones(len(self.tokens), np.float32), self.tokens, offsets)
        # Sorting by way of columns takes linear time; `sum_duplicates` alone sorts every row.
        by_term = scipy.sparse.csr_array(entries, shape=(len(self), len(self.vocabulary))).tocsc()
        by_term.sum_duplicates()
        return by_term.tocsr()

    def keeping(self, terms: Iterable[str]) -> "Corpus":
        """Return the corpus with these words or phrases as terms, wherever they occur at all."""
        vocabulary = self.vocabulary
        wanted = vocabulary.spell(terms)

        def is_term(term: str) -> bool:
            index = vocabulary.index.get(term)
            if index is None or (" " in term and term not in vocabulary.phrases):
                return False  # `new_york` is a term even where "new york" is not joined
            return term in STOP_WORDS or not vocabulary.is_stop[index]

        if all(term in vocabulary.kept or is_term(term) for term in wanted):
            return self
        return assemble_corpus(
            self.words, vocabulary.settings, [*vocabulary.kept, *wanted], self.texts
        )


def _numbers(chosen: np.ndarray, size: int) -> Int[np.ndarray, "chosen"]:
    if chosen.dtype == bool:
        return np.arange(size)[chosen]
    if len(chosen) and not 0 <= chosen.min() <= chosen.max() < size:
        raise InputError(f"The corpus's documents are numbered from 0 to {size - 1}.")
    return chosen.astype(np.int64)


def build_corpus(
    texts: Iterable[str | None], settings: TextSettings | None = None, keep: Iterable[str] = ()
) -> Corpus:
    """Tokenise documents, join their phrases and drop boilerplate and rare terms.

    The words and phrases in `keep` become terms wherever they occur, however rare they are.
    """
    settings = settings or TextSettings()
    words = words_of(texts, settings)
    if not len(words.ids):
        raise InputError(
            f"The corpus is empty: its {len(words.offsets) - 1} documents hold no words. "
            "Check the file and the text column."
        )
    if settings.segment and not scripts.can_segment():
        settings = _without_segmenter(words, settings)
    kept = normalise_terms(keep, settings.lowercase, settings.segment)
    return assemble_corpus(words, settings, kept, _by_position(texts))


def _by_position(texts: Any) -> Sequence[str | None] | None:
    """Return the texts if they can be read again. A pandas column would go by its own index."""
    texts = texts.copy() if isinstance(texts, list) else getattr(texts, "array", texts)
    return texts if hasattr(texts, "__getitem__") else None


def assemble_corpus(
    words: Words,
    settings: TextSettings,
    keep: Iterable[str],
    texts: Sequence[str | None] | None = None,
) -> Corpus:
    """`build_corpus` for documents that are already split, and terms that are already spelled."""
    kept = spaced_terms(keep, settings.segment)
    tokens, offsets, vocabulary, repetition = tokens_of(words, settings, kept)
    corpus = Corpus(tokens, offsets, vocabulary, words, texts=texts)
    vars(corpus)["repetition"] = repetition
    return_free_memory()
    return corpus


def encode(texts: Iterable[str | None], vocabulary: Vocabulary) -> Corpus:
    """Tokenise new documents just as those that `vocabulary` was built from, each by itself."""
    return dataclasses.replace(_encode(text_batches(texts), vocabulary), texts=_by_position(texts))


def encode_batches(texts: Iterable[str | None], vocabulary: Vocabulary) -> Iterator[Corpus]:
    """`encode` a part at a time, so that memory does not grow with the number of documents."""
    group: list[pa.Array] = []
    for batch in text_batches(texts):
        if sum(own.nbytes for own in group) >= _ENCODED_BYTES:
            yield _encode(group, vocabulary)
            group = []
        group.append(batch)
    yield _encode(group, vocabulary)


def _encode(batches: Iterable[pa.Array], vocabulary: Vocabulary) -> Corpus:
    vocabulary.require_segmenter()
    settings = vocabulary.settings
    return encode_words(split_batches(batches, settings.lowercase, settings.segment), vocabulary)


def encode_words(words: Words, vocabulary: Vocabulary) -> Corpus:
    """`encode` for documents that are already split into words."""
    return Corpus(*encode_tokens(words, vocabulary), vocabulary, words)


def _without_segmenter(words: Words, settings: TextSettings) -> TextSettings:
    """Go on if the text has little that needs segmenting, and record that it had none."""
    if not scripts.is_unspaced(words.spellings).true_count:
        return settings
    is_clause = matching(words.spellings, f"(?:{scripts.UNSPACED}\\pM*){{8}}")
    spans = cut_spans(words.offsets)
    clauses = count_items(lambda span: is_clause[span.of(words.ids)].view(np.int8), spans, 2)[1]
    if clauses > _MOST_UNSEGMENTED * len(words.ids):
        raise scripts.missing_segmenter("The corpus has")
    return dataclasses.replace(settings, segment=False)
