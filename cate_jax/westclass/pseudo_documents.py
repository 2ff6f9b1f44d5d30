"""From names to a von Mises-Fisher distribution for each category, and documents drawn from it."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from cate_jax.embedding.specificity import vmf_concentration
from cate_jax.embedding.sphere import normalise
from cate_jax.westclass.config import Config

_ANGLES = 8192
_LONGEST_MEAN = 0.999  # a single keyword would have an infinite concentration


def expand_keywords(
    names: Float[np.ndarray, "category dim"], word_vectors: Float[np.ndarray, "vocab dim"]
) -> Int[np.ndarray, "category keyword"]:
    """Return each name's t nearest words, for the largest t at which no two names share one."""
    nearest = np.argsort(-names @ word_vectors.T, axis=1, kind="stable")
    second_best_rank = np.sort(np.argsort(nearest, axis=1), axis=0)[1]
    return nearest[:, : max(second_best_rank.min(), 1)]


def fit_vmf(
    vectors: Float[Array, "*batch sample dim"],
) -> tuple[Float[Array, "*batch dim"], Float[Array, "*batch"]]:
    """Return the mean direction and the concentration of unit vectors."""
    mean = vectors.mean(-2)
    length = jnp.minimum(jnp.linalg.norm(mean, axis=-1), _LONGEST_MEAN)
    return normalise(mean), vmf_concentration(length, vectors.shape[-1])


def sample_vmf(
    key: PRNGKeyArray, direction: Float[Array, "dim"], kappa: Float[Array, ""], count: int
) -> Float[Array, "count dim"]:
    """Draw unit vectors whose angle θ to `direction` has the density exp(κ cos θ) sin^(p-2) θ.

    Inverting that density on a fine grid needs no rejection loop.
    """
    angle_key, side_key = jax.random.split(key)
    grid = (jnp.arange(_ANGLES) + 0.5) * (jnp.pi / _ANGLES)
    log_density = -2 * kappa * jnp.sin(grid / 2) ** 2 + (len(direction) - 2) * jnp.log(
        jnp.sin(grid)
    )
    angles = jax.random.choice(angle_key, grid, (count, 1), p=jax.nn.softmax(log_density))
    noise = jax.random.normal(side_key, (count, len(direction)))
    sideways = normalise(noise - jnp.outer(noise @ direction, direction))
    return jnp.cos(angles) * direction + jnp.sin(angles) * sideways


@functools.partial(jax.jit, static_argnames=("length", "config"))
def sample_documents(
    key: PRNGKeyArray,
    keywords: Int[Array, "category keyword"],
    word_vectors: Float[Array, "vocab dim"],
    counts: Float[Array, "vocab"],
    length: int,
    config: Config,
) -> tuple[Int[Array, "document length"], Float[Array, "document category"]]:
    """Return pseudo-documents, category by category, and their soft labels.

    Each has a theme d from its category's vMF. A word is drawn by the corpus's `counts` with the
    probability `config.background`, and otherwise by exp(d·u) among the words nearest to d.
    """
    categories, shape = len(keywords), (config.pseudo_documents, length)

    def of_category(inputs: tuple[Array, Array]) -> Array:
        theme_key, near_key, common_key, mix_key = jax.random.split(inputs[0], 4)
        themes = sample_vmf(theme_key, *fit_vmf(word_vectors[inputs[1]]), shape[0])
        scores, nearest = jax.lax.top_k(
            themes @ word_vectors.T, min(config.nearest_words, len(counts))
        )
        near = jax.vmap(lambda k, ids, p: jax.random.choice(k, ids, (length,), p=p))(
            jax.random.split(near_key, shape[0]), nearest, jax.nn.softmax(scores)
        )
        common = jax.random.choice(common_key, len(counts), shape, p=counts / counts.sum())
        return jnp.where(jax.random.bernoulli(mix_key, config.background, shape), common, near)

    documents = jax.lax.map(of_category, (jax.random.split(key, categories), keywords))
    labels = (1 - config.background) * jnp.eye(categories) + config.background / categories
    return documents.reshape(-1, length), jnp.repeat(labels, shape[0], axis=0)
