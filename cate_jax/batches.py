"""Make batches on the device: pick stretches of text, subsample them and draw negatives."""

import dataclasses
import math
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int, PRNGKeyArray, UInt32

from cate_jax.config import Config
from cate_jax.objective import Batch
from topic_core import Corpus

GROUP_BLOCKS = 4
SHARED_NEGATIVES = 32
_BLOCK = 32  # XLA's CPU products are fastest at 32 x 32 and 128 x 32
_STRETCH = 128
_PIECE_TOKENS = 4096  # what a CPU's cache holds of a batch at a time
_STEPS_PER_EPOCH = 24


@dataclasses.dataclass(frozen=True)
class Layout:
    """The shapes of a corpus's batches, and how many make an epoch."""

    steps_per_epoch: int
    stretches: int  # read for each batch
    groups: int
    pieces: int  # parts of a batch whose gradients are computed one after another
    block: int
    slots: int


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Stream:
    """The training text and its sampling tables."""

    words: Int[Array, "token"]
    documents: Int[Array, "token"]
    keep_below: UInt32[Array, "vocab"]  # a use is kept if 32 random bits do not exceed this
    negative_table: Int[Array, "entry"]  # each word in proportion to count^0.75
    layout: Layout = dataclasses.field(metadata={"static": True})


def trained_terms(
    corpus: Corpus, config: Config, keep: Sequence[int] | np.ndarray = ()
) -> np.ndarray:
    """Return which terms are in the training text: those in `keep` and all but stop words."""
    trained = ~corpus.vocabulary.is_stop | config.train_stop_words
    trained[np.asarray(keep, int)] = True
    return trained


def make_stream(corpus: Corpus, config: Config, keep: Sequence[int] | np.ndarray = ()) -> Stream:
    """Put a corpus on the device. `keep` lists stop words to train on all the same."""
    trained = trained_terms(corpus, config, keep)
    used = trained[corpus.tokens]
    lengths = np.diff(np.searchsorted(np.flatnonzero(used), corpus.offsets))
    counts = corpus.vocabulary.counts * trained

    ratio = config.subsample * len(corpus.tokens) / np.maximum(counts, 1)
    kept = np.minimum(np.sqrt(ratio) + ratio, 1) if config.subsample else np.ones(len(counts))
    cumulative = np.cumsum(counts**0.75)
    entries = np.round(cumulative / cumulative[-1] * 32 * len(counts)).astype(int)
    arrays = (
        corpus.tokens[used].astype(np.int32),
        np.repeat(np.arange(len(lengths), dtype=np.int32), lengths),
        (kept * (2**32 - 1)).astype(np.uint32),
        np.repeat(np.arange(len(counts), dtype=np.int32), np.diff(entries, prepend=0)),
    )
    layout = _layout(int(lengths.sum()), float(kept @ counts), len(lengths), config)
    words, documents, keep_below, negative_table = jax.device_put(arrays)
    return Stream(words, documents, keep_below, negative_table, layout)


def _layout(tokens: int, kept: float, documents: int, config: Config) -> Layout:
    on_cpu = jax.default_backend() == "cpu"
    size = config.batch_size or min(max(kept / _STEPS_PER_EPOCH, 512), 2**16 if on_cpu else 2**18)
    stretches = math.ceil(tokens / (math.ceil(kept / size) * _STRETCH))
    block = max(_BLOCK, 2 ** math.ceil(math.log2(4 * config.window)))
    group = GROUP_BLOCKS * block
    expected = stretches * _STRETCH * kept / tokens
    capacity = min(expected + 3 * math.sqrt(expected), stretches * _STRETCH)
    pieces = math.ceil(capacity / _PIECE_TOKENS) if on_cpu else 1
    # A run of one document ends with the document, the stretch or the block.
    runs = group * (documents + tokens / _STRETCH) / kept + GROUP_BLOCKS
    return Layout(
        steps_per_epoch=math.ceil(tokens / (stretches * _STRETCH)),
        stretches=stretches,
        groups=pieces * math.ceil(capacity / group / pieces),
        pieces=pieces,
        block=block,
        slots=min(16 * math.ceil((runs + 2 * math.sqrt(runs)) / 16), group),
    )


def sample_batch(stream: Stream, key: PRNGKeyArray, step: Int[Array, ""] | int) -> Batch:
    """Return the batch of a step, which depends on the run's key and the step number alone.

    The text is cut into as many equal regions as a batch has stretches. A batch takes one stretch
    from each region, and the steps of an epoch go round all of a region's stretches.
    """
    layout, tokens = stream.layout, len(stream.words)
    groups, steps = layout.groups, layout.steps_per_epoch
    read, capacity = layout.stretches * _STRETCH, groups * GROUP_BLOCKS * layout.block
    epoch, turn = jnp.divmod(step, steps)
    # Every call for random bits is costly to compile, so each key serves one call.
    order = jax.random.bits(jax.random.fold_in(key, 2 * epoch), (layout.stretches + 1,))
    bits = jax.random.bits(
        jax.random.fold_in(key, 2 * step + 1), (read + groups * (SHARED_NEGATIVES + layout.slots),)
    )
    coins, draws = bits[:read], bits[read:].reshape(groups, -1)

    stretch = jnp.arange(layout.stretches) * steps + (_below(order[1:], steps) + turn) % steps
    places = stretch[:, None] * _STRETCH + jnp.arange(_STRETCH) + _below(order[0], _STRETCH)
    places = places.ravel() % (read * steps)
    words = jnp.take(stream.words, places, mode="clip")
    kept = (places < tokens) & (coins <= stream.keep_below[words])
    targets = jnp.where(kept, jnp.cumsum(kept) - 1, capacity)
    places = jnp.full(capacity, -1, places.dtype).at[targets].set(places, mode="drop")
    # Blocks that are far apart form a group, so that its documents are negatives for each other.
    places = places.reshape(GROUP_BLOCKS, groups, layout.block).swapaxes(0, 1)

    documents = jnp.where(places >= 0, stream.documents[places], -1).reshape(groups, -1)
    opens = documents != jnp.pad(documents[:, :-1], ((0, 0), (1, 0)), constant_values=-1)
    slots = jnp.cumsum(opens & (documents >= 0), axis=1) - 1
    by_length = stream.documents[_below(draws[:, SHARED_NEGATIVES:], tokens)]
    rows = jnp.arange(groups)[:, None]
    table = stream.negative_table
    return Batch(
        words=jnp.where(places >= 0, stream.words[places], -1),
        slots=jnp.where(documents >= 0, slots, -1).reshape(places.shape),
        documents=by_length.at[rows, jnp.where(documents >= 0, slots, layout.slots)].set(
            documents, mode="drop"
        ),
        negative_words=table[_below(draws[:, :SHARED_NEGATIVES], len(table))],
    )


def _below(bits: UInt32[Array, "..."], bound: int) -> Int[Array, "..."]:
    return (bits % jnp.uint32(bound)).astype(jnp.int32)
