"""Label documents by the votes of their terms.

Least squares lets a text's most frequent word decide its topic, as W is small for all others.
Here every term has one vote, shared among the topics as the documents that hold it are. Votes and
documents are updated in turn, from the factorisation's H.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from seanmf_jax.factorisation.steps import COPIED, SPLIT, sharded_step
from seanmf_jax.least_squares import TINY
from seanmf_jax.solver import AxisName, Matrix
from topic_core.arrays.devices import AXIS

# A document counts mostly for its leading topic. With a power of 1, all would blur into one.
_SHARPNESS = 4
# Votes are per token of each topic, times this power of its size in H. With present sizes, or a
# higher power, the largest topic wins every common word and takes all long documents.
_SIZE_POWER = 0.25


class Count(NamedTuple):
    first: Float[Array, "term topic"]  # the tallies of H
    tallies: Float[Array, "term topic"]
    votes: Float[Array, "term topic"]  # that gave these tallies; rows sum to one, or are zero


def tally(term_document: Any, weights: Any) -> Any:
    """Return each term's uses in each topic, given documents' weights. SciPy's arrays do too."""
    return term_document @ shares(weights)


def recount(
    term_document: Matrix,
    count: Count,
    allowed: Bool[Array, "term topic"] | bool = True,
    axis_name: AxisName = (),
) -> Count:
    """Let the terms vote by the tallies, and tally the documents that their votes give."""
    prior = count.first.sum(axis=0) ** _SIZE_POWER
    votes = shares(allowed * prior * count.tallies / jnp.maximum(count.tallies.sum(axis=0), TINY))
    tallies = tally(term_document, (term_document.T @ votes) ** _SHARPNESS)
    return Count(count.first, jax.lax.psum(tallies, axis_name), votes)


def shares(weights: Any) -> Any:
    """Scale each row, of NumPy or of JAX, to a sum of one, unless it is zero."""
    return weights / weights.sum(axis=1, keepdims=True).clip(TINY)


@sharded_step((SPLIT, SPLIT), COPIED)
def sharded_tally(term_document: Matrix, columns: Array) -> Array:
    return jax.lax.psum(tally(term_document, columns), AXIS)


@sharded_step((SPLIT, COPIED, COPIED, COPIED), COPIED)
def sharded_recount(term_document: Matrix, count: Count, allowed: Array, rounds: Array) -> Any:
    return jax.lax.fori_loop(
        0, rounds, lambda _, now: recount(term_document, now, allowed, AXIS), count
    )
