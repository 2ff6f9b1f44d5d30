"""Non-negative least squares for many rows at once, by accelerated projected gradient."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

TINY = 1e-20
_EXACT_STEPS = 100
# On a CPU, taller factors are updated a block at a time, so that a step's temporaries stay in the
# cache and do not multiply the memory.
BLOCK_ROWS = 4096
_BLOCKED_FROM_ROWS = 16 * BLOCK_ROWS


def gram(factor: Float[Array, "row topic"]) -> Float[Array, "topic topic"]:
    """Return F'F. The loss subtracts large sums of these, so GPUs and TPUs must not round."""
    return jnp.matmul(factor.T, factor, precision="highest")


def descend(
    factor: Float[Array, "row topic"],
    linear: Float[Array, "row topic"],
    quadratic: Float[Array, "topic topic"],
    steps: int,
    overshoot: Float[Array, ""] | float = 0.0,
) -> Float[Array, "row topic"]:
    """Take Nesterov steps to minimise f G f'/2 - p f' over f >= 0, for each row f of `factor`.

    G is `quadratic`, and p is the matching row of `linear`. The step size of topic k is
    u_k / (G u)_k, with u = diag(G)^-1/2. As G has no negative entry, the diagonal matrix of the
    inverse step sizes bounds G from above, so no step is too long and no eigenvalue is needed.
    The whole move is then lengthened by the share `overshoot`.
    """
    scale = jax.lax.rsqrt(jnp.maximum(jnp.diag(quadratic), TINY))
    bound = jnp.sum(quadratic * scale, axis=1)
    rate = jnp.where(bound > TINY, scale / jnp.maximum(bound, TINY), 0)
    shrink = jnp.eye(len(rate), dtype=rate.dtype) - quadratic * rate

    def advance(start: Array, target: Array) -> Array:
        def step(index: Array, pair: tuple[Array, Array]) -> tuple[Array, Array]:
            current, ahead = pair
            new = jnp.maximum(jnp.matmul(ahead, shrink, precision="highest") + target * rate, 0)
            return new, new + jnp.asarray((index + 1) / (index + 4), new.dtype) * (new - current)

        end, _ = jax.lax.fori_loop(0, steps, step, (start, start), unroll=steps <= 8)
        return jnp.maximum(end + overshoot * (end - start), 0)

    if len(factor) < _BLOCKED_FROM_ROWS:
        return advance(factor, linear)

    def in_blocks(whole: Array, targets: Array) -> Array:
        def advance_block(whole: Array, first: Array | int, size: int) -> Array:
            start, target = (jax.lax.dynamic_slice_in_dim(a, first, size) for a in (whole, targets))
            return jax.lax.dynamic_update_slice_in_dim(whole, advance(start, target), first, 0)

        count, rest = divmod(len(whole), BLOCK_ROWS)
        whole = jax.lax.fori_loop(
            0, count, lambda index, now: advance_block(now, index * BLOCK_ROWS, BLOCK_ROWS), whole
        )
        return advance_block(whole, count * BLOCK_ROWS, rest) if rest else whole

    return jax.lax.platform_dependent(factor, linear, cpu=in_blocks, default=advance)


@jax.jit
def nonnegative_least_squares(
    linear: Float[Array, "row topic"], quadratic: Float[Array, "topic topic"]
) -> Float[Array, "row topic"]:
    """Return the H >= 0 that minimises |A' - H W'|, given A'W and W'W."""
    return descend(jnp.zeros_like(linear), linear, quadratic, _EXACT_STEPS)
