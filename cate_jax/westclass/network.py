"""The convolutional classifier, over word vectors that stay fixed.

A filter's response to a window is a sum of its responses to single words. So each distinct word is
multiplied once, and a window costs a few look-ups. Only the strongest window of each filter has a
gradient, so the backward pass reads no other.
"""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.sparse import BCSR
from jaxtyping import Array, Float, Int

_GROUP = 32  # documents of similar length are convolved in groups of this many, to skip padding


class Network(nn.Module):
    """Convolutions of several widths, each one's maximum over the document, and a hidden layer."""

    categories: int
    widths: tuple[int, ...] = (2, 3, 4, 5)
    filters: int = 20
    hidden: int = 20

    @nn.compact
    def __call__(
        self, word_vectors: Float[Array, "vocab dim"], documents: Int[Array, "document position"]
    ) -> Float[Array, "document category"]:
        """Return logits. Documents hold rows of `word_vectors`, and end in any number of -1."""
        widths = np.repeat(self.widths, self.filters)
        shape = (max(self.widths), word_vectors.shape[1], len(widths))
        kernel = self.param("kernel", lambda k: jax.random.uniform(k, shape, minval=-1) / 100)
        bias = self.param("bias", nn.initializers.zeros, (len(widths),))
        within = np.arange(shape[0])[:, None, None] < widths
        features = nn.relu(max_convolution(kernel * within, word_vectors, documents) + bias)
        return nn.Dense(self.categories)(nn.relu(nn.Dense(self.hidden)(features)))


@jax.custom_vjp
def max_convolution(
    kernel: Float[Array, "width dim filter"],
    word_vectors: Float[Array, "vocab dim"],
    documents: Int[Array, "document position"],
) -> Float[Array, "document filter"]:
    """Return max_t Σ_k kernel[k]·u[t + k], where u is zero from the document's end onwards.

    The word vectors u are constants: only the kernel has a gradient.
    """
    return _forward(kernel, word_vectors, documents)[0]


def _forward(kernel: Array, word_vectors: Array, documents: Array) -> tuple[Array, tuple]:
    width, _, filters = kernel.shape
    vectors = jnp.pad(word_vectors, ((1, 0), (0, 0)))  # row 0 stands for padding
    responses = [vectors @ taps for taps in kernel]
    rows = jnp.pad(documents + 1, ((0, -len(documents) % _GROUP), (0, width)))
    order = jnp.argsort(jnp.sum(rows > 0, axis=1))
    groups = rows[order].reshape(-1, _GROUP, rows.shape[1]).transpose(0, 2, 1)
    windows = jax.lax.map(functools.partial(_strongest_windows, responses), groups)
    back = jnp.argsort(order)[: len(documents)]
    scores, starts = (part.reshape(-1, filters)[back] for part in windows)
    places = starts + jnp.arange(width)[:, None, None]
    return scores, (vectors, rows[jnp.arange(len(documents))[:, None], places])


def _backward(saved: tuple, cotangent: Array) -> tuple[Array, None, None]:
    """Compute the kernel's gradient as a sparse product.

    For each filter and offset in the window, it is a weighted sum of one word vector from each
    document: the word at that offset in the document's strongest window.
    """
    vectors, words = saved[0], saved[1].transpose(0, 2, 1)
    width, filters, count = words.shape
    weights = jnp.broadcast_to(cotangent.T, words.shape)
    parts = (weights.ravel(), words.ravel(), count * jnp.arange(width * filters + 1))
    sums = BCSR(parts, shape=(width * filters, len(vectors))) @ vectors
    return sums.reshape(width, filters, -1).transpose(0, 2, 1), None, None


max_convolution.defvjp(_forward, _backward)


def _strongest_windows(
    responses: list[Float[Array, "vocab filter"]], rows: Int[Array, "position document"]
) -> tuple[Float[Array, "document filter"], Int[Array, "document filter"]]:
    def advance(start: Array, best: tuple[Array, Array]) -> tuple[Array, Array]:
        score = sum(
            table.at[rows[start + k]].get(mode="promise_in_bounds")
            for k, table in enumerate(responses)
        )
        return jnp.maximum(score, best[0]), jnp.where(score > best[0], start, best[1])

    shape, end = (rows.shape[1], responses[0].shape[1]), jnp.sum(rows.any(1))
    return jax.lax.fori_loop(0, end, advance, (jnp.zeros(shape), jnp.full(shape, end)))
