"""From the vectors of a text's tokens to one vector."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

POOLINGS = ("cls", "max", "mean", "mean_sqrt_len")  # in the order in which they are joined


class Projection(NamedTuple):
    """A dense layer after the pooling."""

    weights: Float[np.ndarray, "in out"]
    bias: Float[np.ndarray, "out"]
    tanh: bool

    def __call__(self, vectors: Float[np.ndarray, "text in"]) -> Float[np.ndarray, "text out"]:
        outputs = vectors @ self.weights + self.bias
        return np.tanh(outputs) if self.tanh else outputs


@functools.partial(jax.jit, static_argnames=("slots", "modes"))
def pool(
    hidden: Float[Array, "row place width"],
    texts: Int[Array, "row place"],
    counted: Bool[Array, "row place"],
    slots: int,
    modes: tuple[str, ...],
) -> Float[Array, "row slot joined"]:
    """Pool the `counted` tokens of each text in a row. `texts` numbers those from 0."""
    members = (texts[:, None, :] == jnp.arange(slots)[:, None]) & counted[:, None, :]
    sizes = jnp.maximum(members.sum(-1, keepdims=True), 1).astype(hidden.dtype)

    def pooled(mode: str) -> Array:
        if mode == "cls":
            return jnp.take_along_axis(hidden, members.argmax(-1)[..., None], axis=1)
        if mode == "max":
            largest = jax.vmap(lambda row, owners: jax.ops.segment_max(row, owners, slots))
            return largest(hidden, jnp.where(counted, texts, slots))
        total = jnp.matmul(members.astype(hidden.dtype), hidden, precision="highest")
        return total / (sizes if mode == "mean" else jnp.sqrt(sizes))

    return jnp.concatenate([pooled(mode) for mode in modes], axis=-1)
