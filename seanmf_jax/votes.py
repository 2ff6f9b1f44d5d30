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
# Votes are per token of each topic, times this power of its size in H. With present sizes, or a
# higher power, the largest topic wins every common word and takes all long documents.
_SIZE_POWER = 0.25


def count_votes(
    document_term: SparseMatrix,
    document_factor: Float[Array, "document topic"],
    rounds: Int[Array, ""] | int,
    allowed: Bool[Array, "term topic"] | bool = True,
) -> Float[Array, "term topic"]:
    """Return each term's vote after `rounds` >= 1 rounds. Rows sum to one, or are zero."""

    def tally(weights: Array) -> Array:
        return document_term.T @ _shares(weights)

    first = tally(document_factor)
    prior = first.sum(axis=0) ** _SIZE_POWER

    def votes(tallies: Array) -> Array:
        return _shares(allowed * prior * tallies / jnp.maximum(tallies.sum(axis=0), TINY))

    def recount(_: Array, tallies: Array) -> Array:
        return tally((document_term @ votes(tallies)) ** _SHARPNESS)

    return votes(jax.lax.fori_loop(1, rounds, recount, first))


def _shares(weights: Array) -> Array:
    return weights / jnp.maximum(weights.sum(axis=1, keepdims=True), TINY)
