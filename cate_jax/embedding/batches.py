"""Make batches on the device: pick stretches of text, subsample them and draw negatives."""

import dataclasses

import jax
import jax.numpy as jnp
from jaxtyping import Array, Int, PRNGKeyArray, UInt32

from cate_jax.embedding.batch_shapes import GROUP_BLOCKS, SHARED_NEGATIVES, STRETCH, Extent, Layout
from cate_jax.embedding.loss import Batch
from cate_jax.embedding.random_bits import below, random_bits

_SHIFT, _ORDER, _COINS, _WORDS, _DOCUMENTS = range(5)  # a random stream for each purpose


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Stream:
    """Training text and its sampling tables. What lies past `size` is padding."""

    words: Int[Array, "token"]
    documents: Int[Array, "token"]
    size: Int[Array, ""]
    # Subsampling keeps a token if 32 random bits are at most its word's entry here.
    keep_below: UInt32[Array, "vocab"]
    negative_table: Int[Array, "entry"]  # each word in proportion to count^0.75
    extent: Extent
    layout: Layout = dataclasses.field(metadata={"static": True})


def sample_batch(stream: Stream, key: PRNGKeyArray, step: Int[Array, ""] | int) -> Batch:
    """Return the batch of a step, which depends on the run's key and the step number alone.

    The text is cut into as many equal regions as a batch has stretches. A batch takes one stretch
    from each region, and the steps of a pass go round all of a region's stretches.
    """
    layout = stream.layout
    places = _kept_places(stream, key, step)
    documents = jnp.where(places >= 0, stream.documents[places], -1).reshape(layout.groups, -1)
    opens = documents != jnp.pad(documents[:, :-1], ((0, 0), (1, 0)), constant_values=-1)
    slots = jnp.cumsum(opens & (documents >= 0), axis=1) - 1
    rows = jnp.arange(layout.groups)[:, None]

    def draws(use: int, count: int, bound: Int[Array, ""] | int) -> Int[Array, "group count"]:
        return below(random_bits(key, use, step, rows * count + jnp.arange(count)), bound)

    by_length = stream.documents[draws(_DOCUMENTS, layout.slots, stream.size)]
    table = stream.negative_table
    return Batch(
        words=jnp.where(places >= 0, stream.words[places], -1),
        slots=jnp.where(documents >= 0, slots, -1).reshape(places.shape),
        documents=by_length.at[rows, jnp.where(documents >= 0, slots, layout.slots)].set(
            documents, mode="drop"
        ),
        negative_words=table[draws(_WORDS, SHARED_NEGATIVES, len(table))],
    )


def _kept_places(
    stream: Stream, key: PRNGKeyArray, step: Int[Array, ""] | int
) -> Int[Array, "group block position"]:
    """Return the stream positions that subsampling keeps, packed into blocks and padded with -1."""
    layout, (steps, stretches, groups) = stream.layout, stream.extent
    passes, turn = jax.lax.div(step, steps), jax.lax.rem(step, steps)
    regions = jnp.arange(layout.stretches)
    chosen = jax.lax.rem(below(random_bits(key, _ORDER, passes, regions), steps) + turn, steps)
    shift = below(random_bits(key, _SHIFT, passes), STRETCH)
    places = (regions * steps + chosen)[:, None] * STRETCH + jnp.arange(STRETCH) + shift
    end = stretches * STRETCH * steps
    places = jnp.where(places >= end, places - end, places)
    inside = ((regions < stretches)[:, None] & (places < stream.size)).ravel()
    places = places.ravel()
    words = jnp.take(stream.words, places, mode="clip")
    kept = inside & (random_bits(key, _COINS, step, places) <= stream.keep_below[words])

    # Blocks that are far apart form a group, so that its documents are negatives for each other.
    capacity = layout.groups * GROUP_BLOCKS * layout.block
    targets = jnp.where(kept, jnp.cumsum(kept) - 1, capacity)
    closed = jnp.full(capacity, -1, places.dtype).at[targets].set(places, mode="drop")
    group = jnp.arange(layout.groups)[:, None]
    blocks = closed.reshape(-1, layout.block)[group + groups * jnp.arange(GROUP_BLOCKS)]
    return jnp.where(group[..., None] < groups, blocks, -1)
