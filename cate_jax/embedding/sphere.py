"""Optax transformations for tables whose rows stay on the unit sphere."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float


def normalise(rows: Float[Array, "... dim"]) -> Float[Array, "... dim"]:
    """Return x / ‖x‖ for each row x. A row of zeros stays as it is."""
    return rows * jax.lax.rsqrt(jnp.maximum(_dot(rows, rows), 1e-30))


def project_on_tangent() -> optax.GradientTransformation:
    """Replace each row's gradient g by g - (g·x) x, which does not change the length of x."""
    return optax.stateless_with_tree_map(lambda g, x: g - _dot(g, x) * x)


def retract_to_sphere() -> optax.GradientTransformation:
    """Replace each row's step s by the one that ends at (x + s) / ‖x + s‖. Chain it last."""
    return optax.stateless_with_tree_map(lambda s, x: normalise(x + s) - x)


class RowAdagradState(NamedTuple):
    sum_of_squares: Any  # one number for each row


def scale_by_row_adagrad(initial: float = 1e-2) -> optax.GradientTransformation:
    """Divide each row's gradient by the root of the sum of its squared lengths so far."""

    def init(params: Any) -> RowAdagradState:
        return RowAdagradState(jax.tree.map(lambda x: jnp.full(len(x), initial, x.dtype), params))

    def update(updates: Any, state: Any, params: Any = None) -> tuple[Any, RowAdagradState]:
        sums = jax.tree.map(
            lambda total, g: total + jnp.sum(g * g, axis=tuple(range(1, g.ndim))),
            state.sum_of_squares,
            updates,
        )
        scaled = jax.tree.map(
            lambda total, g: g * jnp.expand_dims(jax.lax.rsqrt(total), range(1, g.ndim)),
            sums,
            updates,
        )
        return scaled, RowAdagradState(sums)

    return optax.GradientTransformation(init, update)


def sphere_sgd(
    learning_rate: optax.ScalarOrSchedule, adaptive: bool = False
) -> optax.GradientTransformation:
    """SGD on unit-length rows: plain, or with row-wise Adagrad steps if `adaptive`.

    It equals the chain of `project_on_tangent`, `scale_by_row_adagrad`, the rate and
    `retract_to_sphere`. The middle two only scale a row, so they run on the tangent's length alone,
    and the rows are read twice and not five times.
    """
    scale = optax.chain(
        scale_by_row_adagrad() if adaptive else optax.identity(),
        optax.scale_by_learning_rate(learning_rate),
    )

    def step(x: Array, g: Array, tangent: Array, length: Array) -> Array:
        squared = _dot(x, x)  # XLA shares these dot products with `_tangent_length`
        along, shrink = _dot(g, x) / squared, jax.lax.rsqrt(squared + length**2)
        of_g = shrink * length / tangent
        return (shrink - of_g * along - 1) * x + of_g * g

    def update(updates: Any, state: Any, params: Any = None) -> tuple[Any, Any]:
        tangent = jax.tree.map(_tangent_length, params, updates)
        lengths, state = scale.update(tangent, state)
        return jax.tree.map(step, params, updates, tangent, lengths), state

    return optax.GradientTransformation(scale.init, update)


def _tangent_length(x: Array, g: Array) -> Array:
    """Return the length of the part of g that is orthogonal to x.

    It has a floor, so that where g is parallel to x, rounding error is not scaled up into a step.
    """
    whole, radial = _dot(g, g), _dot(g, x) ** 2 / _dot(x, x)
    return jnp.sqrt(jnp.maximum(whole - radial, 1e-6 * whole + 1e-30))


def _dot(a: Array, b: Any) -> Array:
    return jnp.sum(a * b, axis=-1, keepdims=True)
