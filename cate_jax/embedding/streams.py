"""Put the training text on the devices: whole if it fits, and otherwise a segment at a time."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import jax
import numpy as np
from jax.sharding import Mesh
from jaxtyping import Bool, Int

from cate_jax.config import Config
from cate_jax.embedding.batch_shapes import plan_batches
from cate_jax.embedding.batches import Stream
from topic_core import Corpus
from topic_core.arrays.devices import replicate
from topic_core.arrays.on_disk import Shelf
from topic_core.arrays.shapes import bucket, pad_rows
from topic_core.text.passages import Passages, marked_by_document

_SEGMENT_TOKENS = {"cpu": 2**23, "accelerator": 2**28}
_RUNS_PER_SEGMENT = 256  # from all over the corpus, which may be sorted by theme
_ROUNDS_PER_SEGMENT = 4  # a round takes a second or so, and progress shows between rounds
_NEGATIVES_PER_TERM, _MOST_NEGATIVES = 32, 2**24


def trained_terms(
    corpus: Corpus, config: Config, keep: Sequence[int] | np.ndarray = ()
) -> Bool[np.ndarray, "vocab"]:
    """Return which terms are in the training text: those in `keep` and all but stop words."""
    trained = ~corpus.vocabulary.is_stop | config.train_stop_words
    trained[np.asarray(keep, int)] = True
    return trained


def make_stream(corpus: Corpus, config: Config, keep: Sequence[int] | np.ndarray = ()) -> Stream:
    """Put a corpus on the device. `keep` lists stop words to train on all the same."""
    documents = Passages(corpus, corpus.offsets[:-1], corpus.lengths * ~corpus.repeats)
    trained = trained_terms(corpus, config, keep)
    text = _training_text(documents, np.arange(len(corpus)), trained)
    empty = _empty_stream(documents, trained, len(text[0]), 1, config, 1)
    return jax.device_put(_filled(empty, text))


class Segments:
    """The streams that make an epoch, which all have one shape and take as many steps.

    Where there are several, they wait in a temporary file.
    """

    def __init__(
        self, passages: Passages, trained: Bool[np.ndarray, "vocab"], config: Config, mesh: Mesh
    ) -> None:
        most = _SEGMENT_TOKENS["cpu" if jax.default_backend() == "cpu" else "accelerator"]
        before, total = np.cumsum(passages.lengths) - passages.lengths, passages.lengths.sum()
        segment = before * (math.ceil(total / most) * _RUNS_PER_SEGMENT) // total
        segment %= math.ceil(total / most)
        members = [np.flatnonzero(segment == index) for index in np.unique(segment)]
        sizes = []

        def text_of(rows: np.ndarray) -> np.ndarray:
            text = _training_text(passages, rows, trained)
            sizes.append(text.shape[1])
            return text.ravel()

        texts = map(text_of, members)
        self._texts = Shelf(texts, np.int32) if len(members) > 1 else list(texts)
        self._empty = _empty_stream(passages, trained, max(sizes), len(sizes), config, mesh.size)
        self._mesh, self.count, self.tokens = mesh, len(sizes), sum(sizes)
        self.steps, self.first = int(self._empty.pace.steps), self._load(0)
        work = max(sizes) * config.dimension / Config.dimension
        self._round = math.ceil(self.steps / math.ceil(work * _ROUNDS_PER_SEGMENT / most))

    def rounds(self, done: int, total: int) -> Iterator[tuple[Stream, int]]:
        """Yield a stream and a number of steps to take on it, until `total` steps are done."""
        with ThreadPoolExecutor(1) as pool:  # it reads one segment ahead

            def order(number: int) -> Future[Stream]:
                index = number % self.count
                return pool.submit(lambda: self._load(index) if index else self.first)

            coming = order(done // self.steps)
            for number in range(done // self.steps, total // self.steps):
                stream, coming = coming.result(), order(number + 1)
                for first in range(max(done - number * self.steps, 0), self.steps, self._round):
                    yield stream, min(self._round, self.steps - first)

    def _load(self, index: int) -> Stream:
        return replicate(_filled(self._empty, self._texts[index].reshape(2, -1)), self._mesh)


def _training_text(
    passages: Passages, rows: np.ndarray, trained: Bool[np.ndarray, "vocab"]
) -> Int[np.ndarray, "2 token"]:
    """Return the trained words of some passages, and under each its passage's number."""
    text = passages.read(rows)
    used = trained[text.tokens]
    numbers = np.repeat(rows.astype(np.int32), marked_by_document(text, used))
    return np.stack([text.tokens[used], numbers], dtype=np.int32)


def _empty_stream(
    passages: Passages,
    trained: Bool[np.ndarray, "vocab"],
    tokens: int,
    segments: int,
    config: Config,
    devices: int,
) -> Stream:
    """Return the sampling tables and the plan for segments of up to so many tokens."""
    all_counts = passages.corpus.vocabulary.counts
    counts, rows = all_counts * trained, bucket(len(trained))
    ratio = config.subsample * all_counts.sum() / np.maximum(counts, 1)
    kept = np.minimum(np.sqrt(ratio) + ratio, 1) if config.subsample else np.ones(len(counts))
    cumulative = np.cumsum(counts**0.75)
    size = max(min(_NEGATIVES_PER_TERM * rows, _MOST_NEGATIVES), 4 * rows)
    entries = np.diff(np.round(cumulative / cumulative[-1] * size).astype(int), prepend=0)
    share = float(kept @ counts / counts.sum())
    layout, pace = plan_batches(tokens, share, len(passages) / segments, config, devices)
    room = np.broadcast_to(np.int32(0), 2 ** (tokens - 1).bit_length())
    keep_below = pad_rows((kept * (2**32 - 1)).astype(np.uint32), rows)
    table = np.repeat(np.arange(len(counts), dtype=np.int32), entries)
    fields: tuple = (
        room,
        room,
        np.int32(0),
        keep_below,
        table,
        jax.tree.map(np.int32, pace),
        layout,
    )
    return Stream(*fields)


def _filled(empty: Stream, text: Int[np.ndarray, "2 token"]) -> Stream:
    words, documents = (pad_rows(row, len(empty.words)) for row in text)
    fields: dict = {"words": words, "documents": documents, "size": np.int32(text.shape[1])}
    return dataclasses.replace(empty, **fields)
