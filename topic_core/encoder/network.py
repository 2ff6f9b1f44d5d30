"""The transformer of BERT, RoBERTa, DistilBERT and MPNet, on rows that hold several texts."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "gelu": lambda x: 0.5 * x * (1 + jax.lax.erf(x / math.sqrt(2))),
    "gelu_new": jax.nn.gelu,
    "gelu_pytorch_tanh": jax.nn.gelu,
    "relu": jax.nn.relu,
    "silu": jax.nn.silu,
}
_FARTHEST = 128  # MPNet does not tell greater distances between tokens apart
# Attention weights are rounded to whole multiples of 1 / this. Their sum is then exact in any
# order, so a text gets the same vector wherever it lies in a row.
_WEIGHT_STEPS = 2.0**17


@dataclasses.dataclass(frozen=True)
class Architecture:
    """The sizes of a transformer."""

    layers: int
    heads: int
    inner: int  # the width of the feed-forward part
    positions: int
    activation: str = "gelu"
    epsilon: float = 1e-12
    distance_buckets: int = 0  # of MPNet's bias by distance
    precision: str = "bfloat16"  # of the operands of the large products


class Parameters(NamedTuple):
    """Those of `Embedding`, and of each `Layer`."""

    embedding: dict[str, Any]
    layers: tuple[dict[str, Any], ...]


def transform(
    parameters: Parameters,
    tokens: Float[Array, "row place width"],
    positions: Int[Array, "row place"],
    texts: Int[Array, "row place"],
    architecture: Architecture,
) -> Float[Array, "row place width"]:
    """Give each token a vector. It attends only to the tokens with its number in `texts`.

    `tokens` are rows of the embedding table, which is large and stays on the host. All layers run
    one small program: that compiles sooner than a whole network, and runs faster than a scan.
    """
    hidden, bias = _apply(Embedding(architecture), parameters.embedding, tokens, positions, texts)
    for layer in parameters.layers:
        hidden = _apply(Layer(architecture), layer, hidden, bias)
    return hidden


@functools.partial(jax.jit, static_argnums=0)
def _apply(module: nn.Module, parameters: Any, *inputs: Array) -> Any:
    return module.apply({"params": parameters}, *inputs)


def _norm(architecture: Architecture, name: str) -> nn.LayerNorm:
    return nn.LayerNorm(architecture.epsilon, use_fast_variance=False, name=name)


class Embedding(nn.Module):
    """Gives the first layer its input, and all layers the bias of their attention."""

    architecture: Architecture

    @nn.compact
    def __call__(self, tokens: Array, positions: Array, texts: Array) -> tuple[Array, Array]:
        sizes, (_, length, width) = self.architecture, tokens.shape
        hidden = tokens + nn.Embed(sizes.positions, width, name="positions")(positions)
        bias = jnp.where(texts[:, None, :, None] == texts[:, None, None, :], 0, -1e9).astype("f4")
        if sizes.distance_buckets:
            by_distance = nn.Embed(sizes.distance_buckets, sizes.heads, name="distances")
            buckets = jnp.asarray(_distance_buckets(length, sizes.distance_buckets))
            bias += by_distance(buckets).transpose(2, 0, 1)
        return _norm(sizes, "norm")(hidden), bias


class Layer(nn.Module):
    """Self-attention and a feed-forward network, each added to its input and normalised."""

    architecture: Architecture

    @nn.compact
    def __call__(
        self, hidden: Float[Array, "row place width"], bias: Float[Array, "row #head place place"]
    ) -> Float[Array, "row place width"]:
        sizes, (rows, length, width) = self.architecture, hidden.shape
        hidden = hidden.reshape(-1, width)
        precision = "highest" if sizes.precision == "float32" else None
        einsum = functools.partial(jnp.einsum, precision=precision)

        def product(inputs: Array, kernel: Array, *_: object, **__: object) -> Array:
            operands = (operand.astype(sizes.precision) for operand in (inputs, kernel))
            return einsum("ti,io->to", *operands, preferred_element_type=jnp.float32)

        dense = functools.partial(nn.Dense, dot_general=product)
        queries, keys, values = (
            dense(width, name=name)(hidden).reshape(rows, length, sizes.heads, -1)
            for name in ("query", "key", "value")
        )
        scores = einsum("rqhd,rkhd->rhqk", queries / math.sqrt(keys.shape[-1]), keys) + bias
        weights = _rounded(_WEIGHT_STEPS * jnp.exp(scores - scores.max(-1, keepdims=True)))
        attended = einsum("rhqk,rkhd->rhqd", weights, values) / weights.sum(-1, keepdims=True)
        attended = dense(width, name="mix")(attended.transpose(0, 2, 1, 3).reshape(hidden.shape))
        hidden = _norm(sizes, "attention_norm")(hidden + attended)
        inner = ACTIVATIONS[sizes.activation](dense(sizes.inner, name="expand")(hidden))
        hidden += dense(width, name="contract")(inner)
        return _norm(sizes, "output_norm")(hidden).reshape(rows, length, width)


@jax.custom_jvp
def _rounded(x: Array) -> Array:
    return jnp.round(x)


_rounded.defjvps(lambda tangent, *_: tangent)  # so that gradients flow through attention


def _distance_buckets(length: int, count: int) -> Int[np.ndarray, "place place"]:
    """T5's buckets: half for each direction, exact when near and logarithmic when far."""
    ahead = np.arange(length) - np.arange(length)[:, None]
    distance, half, exact = np.abs(ahead), count // 2, count // 4
    scale = np.log2(np.maximum(distance, 1) / exact) / math.log2(_FARTHEST / exact)
    far = np.minimum(exact + (scale * (half - exact)).astype(int), half - 1)
    return half * (ahead > 0) + np.where(distance < exact, distance, far)
