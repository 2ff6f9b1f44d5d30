"""The training loop of the baselines that are written in JAX."""

from collections.abc import Callable
from typing import Any

import jax
import optax


def minimise(
    loss: Callable[[Any, Any, jax.Array], jax.Array],
    parameters: Any,
    batches: Any,
    optimiser: optax.GradientTransformation,
    steps: int,
) -> Any:
    """Descend `loss(parameters, batch, step)`, going round the first axis of `batches`."""

    @jax.jit
    def run(parameters: Any, batches: Any) -> Any:
        def advance(step: jax.Array, state: tuple[Any, Any]) -> tuple[Any, Any]:
            parameters, moments = state
            batch = jax.tree.map(lambda part: part[step % len(part)], batches)
            gradient = jax.grad(loss)(parameters, batch, step)
            updates, moments = optimiser.update(gradient, moments, parameters)
            return optax.apply_updates(parameters, updates), moments

        return jax.lax.fori_loop(0, steps, advance, (parameters, optimiser.init(parameters)))[0]

    return jax.device_get(run(parameters, batches))
