"""Random numbers from a hash of a key and a counter.

One call to `jax.random` takes XLA longer to compile than the rest of a step does, and its result
depends on the shape asked for. These hashes fuse into the code that uses them, and padding an array
does not change its numbers.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Int, PRNGKeyArray, UInt32


def random_bits(key: PRNGKeyArray, *counters: Int[Array, "..."] | int) -> UInt32[Array, "..."]:
    """Return 32 bits for each combination of the counters, which broadcast together."""
    first, *rest = jax.random.key_data(key)
    bits = first
    for counter in (*rest, *counters):
        bits = _mix(_mix(bits) ^ jnp.asarray(counter).astype(jnp.uint32)) + bits
    return bits


def below(bits: UInt32[Array, "..."], bound: Int[Array, ""] | int) -> Int[Array, "..."]:
    return (bits % jnp.asarray(bound).astype(jnp.uint32)).astype(jnp.int32)


def _mix(x: Array) -> Array:
    """The finaliser of MurmurHash3, moved off its fixed point at zero."""
    x = x + jnp.uint32(0x9E3779B9)
    x = (x ^ (x >> 16)) * jnp.uint32(0x85EBCA6B)
    x = (x ^ (x >> 13)) * jnp.uint32(0xC2B2AE35)
    return x ^ (x >> 16)
