"""The compiled steps of a fit, on any number of devices.

Each device has a copy of W, and its own columns of X and rows of V. Only arrays of terms x topics
or topics x topics pass between them. A solver's state has a leading axis for a batch of starts.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.sharding import Mesh, PartitionSpec
from jaxtyping import Array, Bool, Float, Int

from seanmf_jax import solver, starts
from seanmf_jax.least_squares import gram
from seanmf_jax.solver import Factors, Matrix, Problem, State
from topic_core.arrays.devices import AXIS, replicate, split_rows

COPIED: Any = PartitionSpec()
SPLIT: Any = PartitionSpec(AXIS)
_PROBLEM = Problem(SPLIT, COPIED, COPIED)
_STATE = State(Factors(COPIED, SPLIT), COPIED, COPIED, COPIED, COPIED, COPIED)


class Summary(NamedTuple):
    """What is needed of a solution once V is freed. W's columns have unit length or are zero."""

    terms: Float[Array, "term topic"]
    column_gram: Float[Array, "topic topic"]  # V'V
    explained: Float[Array, "term"]  # the fall in each row's squared error
    gains: Float[Array, "iteration"]
    iterations: Int[Array, ""]
    converged: Bool[Array, ""]


def sharded_step(inputs: tuple[Any, ...], outputs: Any, donated: tuple[int, ...] = ()) -> Callable:
    """Decorate a function of one device's shard, so that it runs on a whole mesh.

    The result is called as `step(mesh, **fixed)`, and returns the jitted function with the keywords
    `fixed` bound. `inputs` and `outputs` are its partition specs.
    """

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.cache
        def on(mesh: Mesh, **fixed: int) -> Any:
            bound = functools.wraps(function)(functools.partial(function, **fixed))
            # The sparse kernel does not support `check_vma`, JAX's check of replicated values.
            mapped = jax.shard_map(
                bound, mesh=mesh, in_specs=inputs, out_specs=outputs, check_vma=False
            )
            return jax.jit(mapped, donate_argnums=donated)

        return on

    return decorate


@sharded_step((SPLIT, COPIED, COPIED), COPIED)
def sharpen(matrix: Matrix, basis: Array, rounds: Array) -> Array:
    return starts.sharpen(matrix, basis, rounds, AXIS)


@sharded_step((_PROBLEM, COPIED), _STATE)
def start_from_basis(problem: Problem, basis: Array, *, max_iterations: int) -> State:
    used = jnp.any(problem.allowed, axis=0)
    terms, columns = starts.from_basis(problem.matrix, basis, len(used), AXIS)
    state = solver.init(Factors(terms * used, columns * used), max_iterations)
    return jax.tree.map(lambda array: array[None], state)


@sharded_step((_PROBLEM, COPIED), _STATE)
def start_from_terms(problem: Problem, batch: Array, *, max_iterations: int) -> State:
    def start(terms: Array) -> State:
        factors = starts.from_terms(problem.matrix, terms * problem.allowed, AXIS)
        return solver.init(factors, max_iterations)

    return _for_each(start, batch)


@sharded_step((_PROBLEM, _STATE, COPIED, COPIED), _STATE, donated=(1,))
def advance(problem: Problem, batch: State, tolerance: Array, rounds: Array) -> State:
    def step(state: State) -> State:
        return solver.solve(problem, state, tolerance, state.iteration + rounds, AXIS)

    return _for_each(step, batch)


@sharded_step((SPLIT, _STATE), (COPIED, SPLIT))
def summarise(matrix: Matrix, batch: State) -> tuple[Summary, Float[Array, "column topic"]]:
    """Return the summary and the V of the start that ended with the lowest loss."""
    best = jnp.argmax(batch.gains[jnp.arange(len(batch.flat_iterations)), batch.iteration - 1])
    state = jax.tree.map(lambda array: array[best], batch)
    lengths = jnp.linalg.norm(state.factors.terms, axis=0)
    terms = state.factors.terms / jnp.where(lengths > 0, lengths, 1)
    columns = state.factors.columns * lengths
    linear, quadratic = jax.lax.psum((matrix @ columns, gram(columns)), AXIS)
    explained = jnp.sum(terms * (2 * linear - terms @ quadratic), axis=1)
    summary = Summary(terms, quadratic, explained, state.gains, state.iteration, state.converged)
    return summary, columns


def place_state(saved: list[Any], mesh: Mesh) -> State:
    """Put a state that a checkpoint held back on the devices."""
    (terms, columns), *rest = saved
    return State(Factors(replicate(terms, mesh), split_rows(columns, mesh)), *replicate(rest, mesh))


def _for_each(function: Callable[[Any], Any], batch: Any) -> Any:
    if len(jax.tree.leaves(batch)[0]) > 1:
        return jax.vmap(function)(batch)
    # `vmap` would give the products a batch axis, which slows them on the CPU.
    return jax.tree.map(lambda a: a[None], function(jax.tree.map(lambda a: a[0], batch)))
