"""Label documents by the votes of their terms.

Least squares lets a text's most frequent word decide its topic, as W is small for all others.
Here every term has one vote, shared among the topics as the documents that hold it are. Votes and
documents are updated in turn, from the factorisation's H.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from seanmf_jax.least_squares import TINY
from topic_core.sparse import SparseMatrix

# A document counts mostly for its leading topic. With a power of 1, all would blur into one.
_SHARPNESS = 4


def count_votes(
    document_term: SparseMatrix,
    document_factor: Float[Array, "document topic"],
    rounds: Int[Array, ""] | int,
    allowed: Bool[Array, "term topic"] | bool = True,
) -> Float[Array, "term topic"]:
    """Return each term's vote after `rounds` >= 1 rounds. Rows sum to one, or are zero."""

    def recount(weights: Array) -> Array:
        tallies = document_term.T @ _shares(weights)
        # Undivided, the largest topic wins every common word and grows. Divided by their full
        # sizes, all topics are pressed to one size.
        return _shares(allowed * tallies * jax.lax.rsqrt(jnp.maximum(tallies.sum(axis=0), TINY)))

    return jax.lax.fori_loop(
        1,
        rounds,
        lambda _, votes: recount((document_term @ votes) ** _SHARPNESS),
        recount(document_factor),
    )


def _shares(weights: Array) -> Array:
    return weights / jnp.maximum(weights.sum(axis=1, keepdims=True), TINY)
