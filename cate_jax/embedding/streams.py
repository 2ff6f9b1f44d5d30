"""Put the training text on the devices: whole if it fits, and otherwise a segment at a time."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh
from jaxtyping import Bool, Int

from cate_jax.config import Config
from cate_jax.embedding.batch_shapes import plan_batches
from cate_jax.embedding.batches import Stream
from topic_core import Corpus
from topic_core.arrays.devices import replicate
from topic_core.arrays.on_disk import SpooledArrays
from topic_core.arrays.shapes import bucket, pad_rows
from topic_core.text.passages import Passages

_SEGMENT_TOKENS = {"cpu": 2**23, "accelerator": 2**28}
_RUNS_PER_SEGMENT = 256  # a segment mixes runs from all over, as a corpus may be sorted by theme
_ROUNDS_PER_SEGMENT = 4  # a round takes a second or so, and progress shows between rounds
_NEGATIVES_PER_TERM, _MOST_NEGATIVES = 32, 2**24


def trained_terms(
    corpus: Corpus, config: Config, keep: Sequence[int] | np.ndarray = ()
) -> Bool[np.ndarray, "vocab"]:
    """Return which terms are in the training text: those in `keep` and all but stop words."""
    trained = ~corpus.vocabulary.is_stop | config.train_stop_words
    trained[np.asarray(keep, int)] = True
    return trained


def count_passages(
    corpus: Corpus, trained: Bool[np.ndarray, "vocab"], length: int
) -> Int[np.ndarray, "document"]:
    """Return how many passages each document gives: none if it is a copy or has no `trained` term.

    A long document mentions every category somewhere and so tells none apart. One over twice
    `length` gives several passages.
    """
    useful = Passages.whole(corpus).count(trained) > 0
    return (useful & ~corpus.repeats) * (np.maximum(corpus.lengths // length, 1) if length else 1)


def make_stream(corpus: Corpus, config: Config, keep: Sequence[int] | np.ndarray = ()) -> Stream:
    """Put a corpus on the device. `keep` lists stop words to train on all the same."""
    documents = Passages(corpus, corpus.offsets[:-1], corpus.lengths * ~corpus.repeats)
    trained = trained_terms(corpus, config, keep)
    text = _training_text(documents, np.arange(len(corpus)), trained)
    empty = _empty_stream(documents, trained, len(text[0]), 1, config, 1)
    return jax.device_put(_filled(empty, text))


class Round(NamedTuple):
    """Some steps on one segment."""

    epoch: int
    segment: int
    steps: int
    opens_epoch: bool
    closes_epoch: bool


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
        self._texts = SpooledArrays(texts, np.int32) if len(members) > 1 else list(texts)
        self._empty = _empty_stream(passages, trained, max(sizes), len(sizes), config, mesh.size)
        self._mesh, self.count, self.tokens = mesh, len(sizes), sum(sizes)
        self.steps, self.first = int(self._empty.extent.steps), self._load(0)
        self._coming: dict[int, Future[Stream]] = {}
        work = max(sizes) * config.dimension / Config.dimension
        self._round = math.ceil(self.steps / math.ceil(work * _ROUNDS_PER_SEGMENT / most))

    def rounds(self, epochs: int) -> Iterator[Round]:
        """Divide the epochs into calls of the compiled loop."""
        for epoch, segment in itertools.product(range(epochs), range(self.count)):
            for first in range(0, self.steps, self._round):
                count = min(self._round, self.steps - first)
                before = segment * self.steps + first
                yield Round(
                    epoch, segment, count, before == 0, before + count == self.count * self.steps
                )

    def stream(self, segment: int) -> Stream:
        """Return a segment on the devices, and start to read the next."""
        pool, coming = ThreadPoolExecutor(1), {}
        for index in filter(None, (segment, (segment + 1) % self.count)):
            coming[index] = self._coming.get(index) or pool.submit(self._load, index)
        pool.shutdown(wait=False)
        self._coming = coming
        return coming[segment].result() if segment else self.first

    def _load(self, index: int) -> Stream:
        return replicate(_filled(self._empty, self._texts[index].reshape(2, -1)), self._mesh)


def _training_text(
    passages: Passages, rows: np.ndarray, trained: Bool[np.ndarray, "vocab"]
) -> Int[np.ndarray, "2 token"]:
    """Return two rows: the trained words of some passages, and each word's passage number."""
    text = passages.read(rows)
    used = text.where(trained[text.tokens])
    return np.stack([used.tokens, np.repeat(rows.astype(np.int32), used.lengths)], dtype=np.int32)


def _empty_stream(
    passages: Passages,
    trained: Bool[np.ndarray, "vocab"],
    tokens: int,
    segments: int,
    config: Config,
    devices: int,
) -> Stream:
    """Return a `Stream` with sampling tables and a batch plan, but no text.

    `_filled` adds the text of one segment, of up to `tokens` tokens.
    """
    all_counts = passages.corpus.vocabulary.counts
    counts, rows = all_counts * trained, bucket(len(trained))
    ratio = config.subsample * all_counts.sum() / np.maximum(counts, 1)
    kept = np.minimum(np.sqrt(ratio) + ratio, 1) if config.subsample else np.ones(len(counts))
    cumulative = np.cumsum(counts**0.75)
    size = max(min(_NEGATIVES_PER_TERM * rows, _MOST_NEGATIVES), 4 * rows)
    entries = np.diff(np.round(cumulative / cumulative[-1] * size).astype(int), prepend=0)
    share = float(kept @ counts / counts.sum())
    layout, extent = plan_batches(tokens, share, len(passages) / segments, config, devices)
    room = np.broadcast_to(np.int32(0), 2 ** (tokens - 1).bit_length())
    keep_below = pad_rows((kept * (2**32 - 1)).astype(np.uint32), rows)
    table = np.repeat(np.arange(len(counts), dtype=np.int32), entries)
    fields: tuple = (
        room,
        room,
        np.int32(0),
        keep_below,
        table,
        jax.tree.map(np.int32, extent),
        layout,
    )
    return Stream(*fields)


def _filled(empty: Stream, text: Int[np.ndarray, "2 token"]) -> Stream:
    words, documents = (pad_rows(row, len(empty.words)) for row in text)
    fields: dict = {"words": words, "documents": documents, "size": np.int32(text.shape[1])}
    return dataclasses.replace(empty, **fields)
