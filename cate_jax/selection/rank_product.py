"""The paper's rule for choosing terms: Eq. 12."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from cate_jax.selection.candidates import Candidates


@functools.partial(jax.jit, static_argnames="shortlist")
def rank_product(
    word_vectors: Float[Array, "vocab dim"],
    specificity: Float[Array, "vocab"],
    category_vector: Float[Array, "dim"],
    name_specificity: Float[Array, ""],
    allowed: Bool[Array, "vocab"],
    shortlist: int = 0,
) -> Int[Array, ""]:
    """Eq. 12: argmin_w rank_sim(w, c) · rank_spec(w), for allowed w with κ_w > κ_c; -1 if none.

    Ranks are among those words, or among the `shortlist` of them that are nearest to c.
    """
    allowed &= specificity > name_specificity
    similarity = jnp.where(allowed, word_vectors @ category_vector, -jnp.inf)
    _, nearest = jax.lax.top_k(similarity, min(shortlist or len(allowed), len(allowed)))
    coarsest = jnp.argsort(jnp.where(allowed, specificity, jnp.inf)[nearest])
    ranks = jnp.arange(1.0, len(nearest) + 1)
    products = jnp.where(allowed[nearest[coarsest]], ranks[coarsest] * ranks, jnp.inf)
    return jnp.where(allowed.any(), nearest[coarsest[jnp.argmin(products)]], -1)


def select_by_rank(
    candidates: Candidates,
    word_vectors: Float[np.ndarray, "vocab dim"],
    specificity: Float[np.ndarray, "vocab"],
    category_vectors: Float[np.ndarray, "category dim"],
    terms: list[list[int]],
    size: int,
    shortlist: int,
) -> list[list[int]]:
    """Let the categories take turns to add to their `terms` by Eq. 12, until each has `size`."""
    terms = [list(listed) for listed in terms]
    allowed = np.zeros((len(terms), len(specificity)), bool)
    allowed[:, candidates.ids] = ~candidates.barred.T
    allowed[:, [term for listed in terms for term in listed]] = False
    tables = jax.device_put((word_vectors, specificity))
    for length in range(size):
        for category, listed in enumerate(terms):
            if len(listed) <= length:
                name = specificity[candidates.features.mentions[category].seeds[0]]
                vector, free = category_vectors[category], allowed[category]
                term = int(rank_product(*tables, vector, name, free, shortlist))
                if term >= 0:
                    listed.append(term)
                    allowed[:, term] = False
    return terms
