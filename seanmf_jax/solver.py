"""The SeaNMF objective and its solver, as pure functions.

Eq. 2 of the paper is the NMF of X = [A, sqrt(alpha) S], a row for each term: X ~ W V', where V
stacks H on sqrt(alpha) Wc. X is only ever multiplied, so it may be sparse or dense.

Under `shard_map`, give each device some of X's columns and the same rows of V, and pass the mesh's
`axis_name`.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from seanmf_jax.least_squares import TINY, descend, gram
from topic_core.arrays.sparse import SparseMatrix


class Weighted(NamedTuple):
    """A matrix with row and column scales, which each product applies on the fly."""

    matrix: SparseMatrix | Array
    rows: Float[Array, "row 1"] | float
    columns: Float[Array, "column 1"] | float

    @property
    def shape(self) -> tuple[int, ...]:
        return self.matrix.shape

    @property
    def T(self) -> "Weighted":
        return Weighted(self.matrix.T, self.columns, self.rows)

    def __matmul__(self, dense: Array) -> Array:
        return self.rows * (self.matrix @ (self.columns * dense))

    def squared_norm(self) -> Float[Array, ""]:
        squares = self.matrix.squared() if isinstance(self.matrix, SparseMatrix) else self.matrix**2
        return jnp.sum(
            Weighted(squares, self.rows**2, self.columns**2) @ jnp.ones((self.shape[1], 1))
        )


Matrix = SparseMatrix | Weighted | Array
AxisName = str | tuple[str, ...]

_COLUMN_STEPS = 3
_TERM_STEPS = 5  # W is the smaller factor, so its steps are cheap
_BARRED = -1e10  # a linear coefficient that forces a disallowed entry of W to zero
_FLAT_ITERATIONS = 3  # needed in a row, as one small change may just follow an overshoot


class Problem(NamedTuple):
    """What to factorise. W stays zero where `allowed` is false."""

    matrix: Matrix
    sparsity: Float[Array, ""] | float | None = None
    allowed: Bool[Array, "term topic"] | bool = True


class Factors(NamedTuple):
    terms: Float[Array, "term topic"]  # W
    columns: Float[Array, "column topic"]  # V


class State(NamedTuple):
    factors: Factors
    ahead: Float[Array, "term topic"]  # W, extrapolated along its last update
    momentum: Float[Array, ""]
    gains: Float[Array, "iteration"]  # |X|^2 / 2 less the loss, after each iteration
    iteration: Int[Array, ""]
    flat_iterations: Int[Array, ""]  # consecutive iterations with a change under the tolerance

    @property
    def converged(self) -> Bool[Array, ""]:
        return self.flat_iterations >= _FLAT_ITERATIONS


def with_alpha(
    matrix: SparseMatrix | Array, documents: int, alpha: Float[Array, ""] | float
) -> Weighted:
    """Return X from [A, S], where A has `documents` columns. `alpha` may be swept by `vmap`."""
    is_context = jnp.arange(matrix.shape[1])[:, None] >= documents
    return Weighted(matrix, 1.0, jnp.where(is_context, jnp.sqrt(alpha), 1).astype(jnp.float32))


def loss(problem: Problem, factors: Factors, axis_name: AxisName = ()) -> Float[Array, ""]:
    """Return |X - W V'|^2 / 2 + sparsity * sum_k |w_k|_1 |v_k|_2.

    The last term is an L1 penalty on W, as if V had unit columns. A penalty on W alone could be
    dodged by shrinking W and growing V.
    """
    matrix = problem.matrix
    total = matrix.squared_norm() if hasattr(matrix, "squared_norm") else jnp.sum(matrix**2)
    gain = _gain(factors.terms, *_term_problem(problem, factors.columns, axis_name))
    return jax.lax.psum(total, axis_name) / 2 - gain


def init(factors: Factors, max_iterations: int = 200) -> State:
    """Return the state before the first iteration."""
    # `ahead` is a copy, because a state that holds one buffer twice cannot be donated.
    return State(
        factors=factors,
        ahead=jnp.copy(factors.terms),
        momentum=jnp.array(0.5, factors.terms.dtype),
        gains=jnp.zeros(max_iterations, factors.terms.dtype),
        iteration=jnp.int32(0),
        flat_iterations=jnp.int32(0),
    )


def step(
    problem: Problem,
    state: State,
    tolerance: Float[Array, ""] | float = 1e-5,
    axis_name: AxisName = (),
) -> State:
    """Update V and then W. Both are extrapolated by momentum, unless the loss has just risen."""
    ahead, columns = state.ahead, state.factors.columns
    last, before = (state.gains[jnp.maximum(state.iteration - back, 0)] for back in (1, 2))
    quadratic = gram(ahead)
    if problem.sparsity is not None:
        # Replace the penalty on |v_k| by a quadratic upper bound that is tight at the current V.
        squared = jax.lax.psum(jnp.sum(columns**2, axis=0), axis_name)
        ridge = jnp.where(squared > TINY, jax.lax.rsqrt(jnp.maximum(squared, TINY)), 0)
        quadratic += jnp.diag(problem.sparsity * ahead.sum(axis=0) * ridge)
    overshoot = jnp.where(last >= before, state.momentum, 0)
    columns = descend(columns, _times(problem.matrix.T, ahead), quadratic, _COLUMN_STEPS, overshoot)

    linear, quadratic = _term_problem(problem, columns, axis_name)
    terms = descend(ahead, jnp.where(problem.allowed, linear, _BARRED), quadratic, _TERM_STEPS)
    gain = _gain(terms, linear, quadratic)

    change = gain - last
    momentum = jnp.where(change >= 0, jnp.minimum(state.momentum * 1.1, 0.9), state.momentum / 1.5)
    move = jnp.where(change >= 0, momentum, 0) * (terms - state.factors.terms)
    return State(
        factors=Factors(terms, columns),
        ahead=jnp.maximum(terms + move, 0),
        momentum=momentum,
        gains=state.gains.at[state.iteration].set(gain),
        iteration=state.iteration + 1,
        flat_iterations=jnp.where(
            jnp.abs(change) <= tolerance * jnp.abs(gain), state.flat_iterations + 1, 0
        ),
    )


def solve(
    problem: Problem,
    state: State,
    tolerance: Float[Array, ""] | float = 1e-5,
    until: Int[Array, ""] | int = 2**31 - 1,
    axis_name: AxisName = (),
) -> State:
    """Step until converged, or iteration `until`, or the `max_iterations` given to `init`.

    The tolerance is relative to the part of X that is explained. The loss itself is mostly noise
    that no topic can explain, and would look flat long before the topics settle.
    """
    last = jnp.minimum(until, state.gains.shape[-1])
    return jax.lax.while_loop(
        lambda now: (now.iteration < last) & ~now.converged,
        lambda now: step(problem, now, tolerance, axis_name),
        state,
    )


def _times(matrix: Matrix, dense: Array) -> Array:
    with jax.default_matmul_precision("highest"):
        return matrix @ dense


def _term_problem(problem: Problem, columns: Array, axis_name: AxisName) -> tuple[Array, Array]:
    """Return the linear and quadratic coefficients of the loss as a function of W."""
    linear, quadratic = jax.lax.psum((_times(problem.matrix, columns), gram(columns)), axis_name)
    if problem.sparsity is not None:
        linear -= problem.sparsity * jnp.sqrt(jnp.maximum(jnp.diag(quadratic), TINY))
    return linear, quadratic


def _gain(terms: Array, linear: Array, quadratic: Array) -> Array:
    return jnp.sum(terms * linear) - jnp.sum(gram(terms) * quadratic) / 2
