"""The labelling model, as pure functions.

Each document i has a distribution q_i over classes. Given the classes' parameters, q maximises

    Σ_ik q_ik (e_ik + λ log N(x_i | μ_k, Σ) + ω t_i·b_k + ρ log n_k - log q_ik)
        + ν/2 Σ_ij A_ij q_i·q_j

where e is fixed evidence, x a document's vector, t its terms and A the graph of neighbours. Given
q, each class's size n, mean μ and term profile b are estimated from its documents, each weighted by
its influence. `step` does one and then the other.
"""  # noqa: RUF002

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from topic_core.arrays.sparse import SparseMatrix

ABSENT = -1e4  # the evidence of a class that no document may have
TERM_PRIOR = 4.0  # uses of a term that are spread over the classes by size, beside the real ones


class Problem(NamedTuple):
    """What stays fixed while labels are fitted. A row of zeros in `influence` is padding."""

    evidence: Float[Array, "document class"]  # e, in logits
    influence: Float[Array, "document class"]  # how far it shapes that class, if it is a member
    vectors: Float[Array, "document dim"]  # x, centred, with a covariance of at most the identity
    terms: SparseMatrix  # t, documents x terms
    squared_terms: SparseMatrix  # the squares of its entries
    graph: SparseMatrix  # A, whose rows sum to 1


class Weights(NamedTuple):
    """λ, ω, ν and ρ of the objective."""  # noqa: RUF002

    mixture: Float[Array, ""] | float
    words: Float[Array, ""] | float
    neighbours: Float[Array, ""] | float
    size: Float[Array, ""] | float


class State(NamedTuple):
    logits: Float[Array, "document class"]

    @property
    def posterior(self) -> Float[Array, "document class"]:
        """q, whose rows sum to 1."""
        return jax.nn.softmax(self.logits)


def init(problem: Problem, sharpness: Float[Array, ""] | float = 1.0) -> State:
    """Start from the evidence alone."""
    return State(sharpness * problem.evidence)


def step(state: State, problem: Problem, weights: Weights) -> State:
    """Estimate the classes from the present labels, and label every document anew."""
    posterior = state.posterior * problem.influence.any(-1, keepdims=True)
    members = posterior * problem.influence
    with jax.default_matmul_precision("highest"):
        mixture = mixture_logits(problem.vectors, posterior, members)
    return State(
        problem.evidence
        + weights.mixture * mixture
        + weights.words * word_logits(problem.terms, problem.squared_terms, members)
        + weights.neighbours * (problem.graph @ posterior)
        + weights.size * jnp.log(members.sum(0) + 1)
    )


def mixture_logits(
    vectors: Float[Array, "document dim"],
    posterior: Float[Array, "document class"],
    members: Float[Array, "document class"],
) -> Float[Array, "document class"]:
    """log N(x | μ_k, Σ) - log N(x | 0, Σ), where Σ is the identity less the spread between classes.

    Each class has one more member at the origin, so that an empty one has a mean.
    """
    sizes = posterior.sum(0)[:, None] + 1
    centres = posterior.T @ vectors / sizes
    within = jnp.eye(vectors.shape[1]) - centres.T @ (sizes * centres) / posterior.sum()
    means = members.T @ vectors / (members.sum(0)[:, None] + 1)
    directions = jnp.linalg.solve(within, means.T)
    return vectors @ directions - 0.5 * jnp.sum(means.T * directions, axis=0)


def word_logits(
    terms: SparseMatrix, squared_terms: SparseMatrix, members: Float[Array, "document class"]
) -> Float[Array, "document class"]:
    """t·b_k, where b_k is the class's share of each term's use, less its share s_k of documents.

    A document's own label is left out of b. Dividing by the root of s_k puts all on one scale.
    """
    total = members.sum(1, keepdims=True)
    sizes = members.sum(0) + 1e-3
    shares = sizes / sizes.sum()
    excess = members - total * shares
    trust = 1 / (terms.T @ total + TERM_PRIOR)
    others = terms @ (trust * (terms.T @ excess)) - (squared_terms @ trust) * excess
    classes = jnp.sum(sizes >= 1).clip(1)
    return others / jnp.sqrt((sizes + 1) / (sizes.sum() + classes) * classes)


@jax.jit
def settle(state: State, problem: Problem, weights: Weights, rounds: int) -> State:
    """Take so many steps in one compiled loop."""

    def advance(_: Array, last: State) -> State:
        return State(step(last, problem, weights).logits.astype(last.logits.dtype))

    return jax.lax.fori_loop(0, rounds, advance, state)
