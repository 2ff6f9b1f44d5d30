"""What an encoder makes of a corpus, its terms and its category names, at a bounded cost."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc
from jaxtyping import Float, Int

from topic_core.arrays.sampling import sample_rows
from topic_core.arrays.vectors import unit_rows
from topic_core.categories.names import Category
from topic_core.encoder.any_encoder import Reader, checked_vectors
from topic_core.encoder.excerpts import MOST_BYTES, allowance, excerpt
from topic_core.encoder.hub import Source
from topic_core.errors import InputError
from topic_core.progress import progress_bar
from topic_core.text.corpus import Corpus
from topic_core.text.vocabulary import Vocabulary
from topic_core.text.words.batches import text_batches

_LEAST_BYTES = 500  # of each document; if the budget allows less, a sample is read instead
_SAMPLE_SHARE = 0.2  # of the budget; a large corpus needs the encoder's help less
_BYTES_A_TERM = 250  # one term is encoded for every this many bytes of the budget
_CONTEXTS, _CONTEXT_BYTES, _MOST_NAME_TEXTS = 24, 100, 1200
_CALL_BYTES = 2**18
_AGREEING_COSINE = 0.9
_CUTS = (MOST_BYTES, 1100, 550)  # other programs cut a text, often at 256 or 128 tokens


class Names(NamedTuple):
    """Each category's direction among the documents' vectors, and among the terms'."""

    for_documents: Float[np.ndarray, "category dim"]
    for_terms: Float[np.ndarray, "category dim"]


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class CorpusVectors:
    """Unit vectors in half precision. Without a `reader`, the user's own document vectors alone."""

    reader: Reader | None
    most_bytes: int  # read of each document; 0 where only a sample was read
    from_words: bool  # the text was not at hand, so its words were read, without punctuation
    rows: Int[np.ndarray, "read"]
    vectors: Float[np.ndarray, "read dim"]
    terms: Sequence[str]
    term_vectors: Float[np.ndarray, "term dim"]
    contexts: Sequence[str]  # openings of documents, which `with_names` puts after each name
    names: Sequence[str] = ()  # the names, seeds and descriptions that have been read
    name_vectors: Float[np.ndarray, "name 2 dim"] = dataclasses.field(
        default_factory=lambda: np.zeros(0)
    )

    @property
    def is_sampled(self) -> bool:
        return not self.most_bytes

    @property
    def width(self) -> int:
        return self.vectors.shape[1]

    @property
    def note(self) -> str:
        """Say which encoder was used, and how much it read."""
        if self.reader is None:
            return "The documents' vectors were given. No encoder read the names."
        name = Path(self.reader.source.name).name
        if self.is_sampled:
            read = f"{len(self.terms):,} terms and {len(self.rows):,} of the documents"
            return f"Encoder: {name}, which read {read}."
        if self.most_bytes < MOST_BYTES:
            read = f"up to {self.most_bytes:,} bytes from all over each document"
            return f"Encoder: {name}, which read {read}."
        return f"Encoder: {name}."

    def read(self, corpus: Corpus, progress: bool = False) -> Float[np.ndarray, "text dim"]:
        """Encode new documents just as the corpus's were."""
        if self.reader is None:
            raise InputError("The model was fitted on your own vectors. Give vectors= here too.")
        text = corpus.words.text if self.from_words else corpus.text
        excerpts = [excerpt(text(row), self.most_bytes) for row in range(len(corpus))]
        return _encode(self.reader, excerpts, progress) if excerpts else self.vectors[:0]

    def term_table(self, vocabulary: Vocabulary) -> Float[np.ndarray, "vocab dim"]:
        """Return unit term vectors with their mean removed, and zeros for terms not encoded."""
        table = np.zeros((len(vocabulary) + 1, self.width), np.float32)
        table[[vocabulary.index.get(term, -1) for term in self.terms]] = self._centred(
            self.term_vectors
        )
        return table[:-1]

    @property
    def term_centre(self) -> Float[np.ndarray, "dim"]:
        return self.term_vectors.sum(0, dtype=np.float32) / max(len(self.terms), 1)

    def _centred(self, vectors: np.ndarray) -> np.ndarray:
        return unit_rows(vectors - self.term_centre)

    def with_names(self, categories: Iterable[Category]) -> "CorpusVectors":
        """Return a copy that also has vectors for these categories' names, seeds and descriptions.

        A bare name is unlike any document. So it is prefixed to the openings of some of the
        corpus's documents, and its vector is the mean change that this makes to their vectors.
        """
        wanted = (text for category in categories for part in _parts(category) for text in part)
        new = [text for text in dict.fromkeys(wanted) if text not in self.names]
        if self.reader is None or not new:
            return self
        contexts = self.contexts[: max(_MOST_NAME_TEXTS // len(new), 4)]
        framed = [f"{text}: {context}" for text in new for context in contexts]
        vectors = self.reader.queries([*new, *contexts, *framed])
        bare, plain, together = np.split(vectors, [len(new), len(new) + len(contexts)])
        shifts = together.reshape(len(new), len(contexts), -1).mean(1) - plain.mean(0)
        fresh = np.stack([unit_rows(shifts), bare], axis=1).astype(np.float16)
        known = np.concatenate([self.name_vectors, fresh]) if self.names else fresh
        return dataclasses.replace(self, names=[*self.names, *new], name_vectors=known)

    def of(self, categories: Sequence[Category]) -> Names:
        """Return each category's directions, weighting its name, seeds and description equally.

        Call `with_names` on the categories first.
        """
        if self.reader is None:
            return Names(*np.zeros((2, len(categories), self.width), np.float32))
        places = {text: place for place, text in enumerate(self.names)}
        table = self.name_vectors.astype(np.float32)
        table[:, 1] = self._centred(table[:, 1])

        def direction(category: Category) -> np.ndarray:
            parts = (table[[places[text] for text in part]].sum(0) for part in _parts(category))
            return unit_rows(sum(map(unit_rows, parts), np.zeros(table.shape[1:])))

        return Names(*np.stack([direction(category) for category in categories], axis=1))

    def saved(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Return the arrays, and what JSON can hold."""
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        if reader := fields.pop("reader"):
            fields |= {"probe": reader.probe, "encoder": reader.source._asdict()}
        arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
        return arrays, {name: value for name, value in fields.items() if name not in arrays}

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> "CorpusVectors":
        fields = dict(saved)
        source = fields.pop("encoder", None)
        reader = Reader(Source(**source), fields.pop("probe")) if source else None
        return cls(reader, **fields)


def _parts(category: Category) -> list[list[str]]:
    parts = ([category.name], category.seeds, [category.description] * bool(category.description))
    return [
        [excerpt(text.replace("_", " ").rstrip("* "), MOST_BYTES) for text in part]
        for part in parts
        if part
    ]


def read_corpus(
    reader: Reader | None,
    corpus: Corpus,
    budget: int,
    *,
    by_vocabulary: bool = False,
    vectors: Float[np.ndarray, "document dim"] | None = None,
    progress: bool = False,
) -> CorpusVectors:
    """Encode the commonest terms, and every document if `budget` bytes allow, or else a sample.

    `vectors` are those that the user has for the documents, which then need not be read.
    """
    text, vocabulary, everyone = corpus.text, corpus.vocabulary, np.arange(len(corpus))
    shuffled = sample_rows(corpus.words.lengths * ~corpus.repeats)
    rows, most = everyone, MOST_BYTES
    if vectors is None:
        assert reader is not None
        most = 0 if by_vocabulary else _allowance(corpus, budget)
        if not most:
            rows = _sample(shuffled, text, _SAMPLE_SHARE * budget)
        vectors = _encode(
            reader, [excerpt(text(row), most or _LEAST_BYTES) for row in rows.tolist()], progress
        )
    common = np.flatnonzero(~vocabulary.is_stop)[: max(budget // _BYTES_A_TERM, 1) if reader else 0]
    terms = [vocabulary.terms[term] for term in common]
    return CorpusVectors(
        reader=reader,
        most_bytes=most,
        from_words=corpus.texts is None,
        rows=rows,
        vectors=vectors,
        terms=terms,
        term_vectors=_encode(reader, terms, False) if reader and terms else vectors[:0],
        contexts=[_opening(text(row)) for row in shuffled[:_CONTEXTS]],
    )


def made_by(reader: Reader, corpus: Corpus, vectors: Float[np.ndarray, "document dim"]) -> bool:
    """Tell whether this encoder gives the user's vectors, from some of the shortest documents."""
    rows, text = sample_rows(corpus.words.lengths * ~corpus.repeats), corpus.text
    rows = rows[np.argsort(corpus.words.lengths[rows], kind="stable")[:_CONTEXTS]]
    for most in _CUTS:
        encoded = reader.documents([excerpt(text(row)[:most], MOST_BYTES) for row in rows])
        if encoded.shape != vectors[rows].shape:
            return False
        if np.median((encoded * vectors[rows]).sum(1)) > _AGREEING_COSINE:
            return True
    return False


def given_vectors(
    vectors: Any, documents: int, width: int = 0
) -> Float[np.ndarray, "document dim"]:
    """Check a user's vectors, and return them as unit rows in half precision."""
    table = checked_vectors(vectors, documents, "vectors has")
    if width and table.shape[1] != width:
        raise InputError(f"The model's vectors have {width} numbers each, not {table.shape[1]}.")
    return table.astype(np.float16)


def _allowance(corpus: Corpus, budget: int) -> int:
    """Return how much of each document the budget allows, or 0 if that is too little."""
    words = corpus.words.lengths
    if allowance(words, budget) < _LEAST_BYTES:  # a word has a byte at least
        return 0
    batches = text_batches(map(corpus.text, range(len(corpus))))
    most = allowance(np.concatenate([pc.binary_length(b).to_numpy() for b in batches]), budget)
    return most if most >= _LEAST_BYTES else 0


def _sample(shuffled: np.ndarray, text: Callable[[int], str], budget: float) -> np.ndarray:
    for count, row in enumerate(shuffled, 1):
        budget -= len(excerpt(text(row), _LEAST_BYTES).encode())
        if budget <= 0:
            return shuffled[:count]
    return shuffled


def _opening(text: str) -> str:
    data = " ".join(text[: 4 * _CONTEXT_BYTES].split()).encode(errors="replace")
    return data[:_CONTEXT_BYTES].decode(errors="ignore")


def _encode(reader: Reader, texts: Sequence[str], progress: bool) -> Float[np.ndarray, "text dim"]:
    """Encode each distinct text once, a part at a time."""
    distinct = list(dict.fromkeys(texts))
    ends = np.cumsum([len(text) + 1 for text in distinct])
    parts = np.array_split(np.array(distinct, object), min(-(-ends[-1] // _CALL_BYTES), len(ends)))
    encoded = []
    with progress_bar("Encoding", progress, total=len(distinct), unit=" texts") as bar:
        for part in parts:
            encoded.append(reader.documents(part.tolist()).astype(np.float16))
            bar.update(len(part))
    places = {text: place for place, text in enumerate(distinct)}
    return np.concatenate(encoded)[[places[text] for text in texts]]
