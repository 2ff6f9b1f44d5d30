"""Join each document to its nearest neighbours, at a cost that is linear in their number."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse
from jaxtyping import Array, Float, Int

from topic_core.arrays.shapes import bucket, pad_rows
from topic_core.arrays.vectors import unit_rows

_BLOCK = 2**13  # documents among which neighbours are sought
_ROWS = 512  # that seek them at once
_SPREAD_ROUNDS = 10


def neighbour_graph(
    vectors: Float[np.ndarray, "document dim"], count: int, seed: int
) -> scipy.sparse.csr_array:
    """Return a matrix whose rows average each document's neighbours, by cosine and both ways.

    A large corpus is dealt at random into blocks, and neighbours are exact within a block.
    """
    size = len(vectors)
    blocks = np.array_split(np.random.default_rng(seed).permutation(size), -(-size // _BLOCK))
    count, height = min(count, len(blocks[-1]) - 1), _ROWS * bucket(-(-len(blocks[0]) // _ROWS))
    nearest = np.zeros((size, count), np.int32)
    for block in blocks if count else ():
        padded = pad_rows(unit_rows(vectors[block]), height)
        nearest[block] = block[np.asarray(_nearest(padded, len(block), count))[: len(block)]]
    entries = (np.ones(nearest.size, np.float32), nearest.ravel(), np.arange(size + 1) * count)
    edges = scipy.sparse.csr_array(entries, shape=(size, size))
    edges = edges + edges.T
    return (scipy.sparse.diags_array(1 / np.maximum(edges.sum(1), 1)) @ edges).tocsr()


@functools.partial(jax.jit, static_argnames="count")
def _nearest(vectors: Float[Array, "row dim"], real: int, count: int) -> Int[Array, "row count"]:
    places = jnp.arange(len(vectors))

    def among(rows: Array) -> Array:
        cosines = jnp.matmul(vectors[rows], vectors.T, precision="highest")
        allowed = (places < real) & (places != rows[:, None])
        return jax.lax.top_k(jnp.where(allowed, cosines, -2), count)[1]

    return jax.lax.map(among, places.reshape(-1, _ROWS)).reshape(-1, count)


def spread_scores(
    graph: scipy.sparse.csr_array, scores: Float[np.ndarray, "document class"], share: float
) -> Float[np.ndarray, "document class"]:
    """Approach the z for which z = (1 - share) · scores + share · graph · z."""
    spread = scores
    for _ in range(_SPREAD_ROUNDS):
        spread = (1 - share) * scores + share * (graph @ spread)
    return spread
