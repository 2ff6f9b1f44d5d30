"""Apply an optax transformation to just the rows of a table that a batch touches."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, Int

# Update the whole table if it has at most this many rows for each id in the batch. That is faster
# than gathering and scattering the touched rows.
_WHOLE_TABLE_RATIO = 2


class Touched(NamedTuple):
    """The table rows that a step works on, each given a slot in a compact array.

    If `rows` is `None`, the step works on the whole table.
    """

    rows: Int[Array, "slot"] | None  # a slot that no row uses points past the table's end
    slot_of: Int[Array, "row"]  # each row's slot; valid only for the touched rows

    def take(self, table: Array) -> Array:
        return table if self.rows is None else jnp.take(table, self.rows, axis=0, mode="clip")

    def put(self, table: Array, rows: Array) -> Array:
        return rows if self.rows is None else table.at[self.rows].set(rows, mode="drop")

    def add(self, total: Array, ids: Int[Array, "..."], gradients: Array) -> Array:
        """Add gradients to their rows' slots, but for those with an id of -1."""
        ids = ids.ravel()
        slots = ids if self.rows is None else jnp.where(ids < 0, -1, self.slot_of[ids])
        flat = gradients.reshape(-1, *total.shape[1:]).astype(total.dtype)
        return total.at[slots].add(flat, mode="drop", wrap_negative_indices=False)


def touched_rows(scratch: Int[Array, "row"], *ids: Int[Array, "..."]) -> Touched:
    """Give each distinct id the slot of its last occurrence, which needs no sort.

    `scratch` is the buffer for `slot_of`, and need not be cleared: reuse the previous step's.
    """
    flat, size = jnp.concatenate([part.ravel() for part in ids]), len(scratch)
    if size <= _WHOLE_TABLE_RATIO * len(flat):
        return Touched(None, scratch)
    flat, slots = jnp.where(flat < 0, size, flat), jnp.arange(len(flat), dtype=scratch.dtype)
    slot_of = scratch.at[flat].set(0, mode="drop").at[flat].max(slots, mode="drop")
    return Touched(jnp.where(slot_of[flat] == slots, flat, size), slot_of)


def update_rows(
    optimiser: optax.GradientTransformation,
    table: Float[Array, "row ..."],
    state: Any,
    touched: Touched,
    gradient: Float[Array, "slot ..."],
) -> tuple[Float[Array, "row ..."], Any]:
    """Take one step on the touched rows, and on their rows of the optimiser's state.

    The result is that of a step on the whole table, for any optimiser that treats rows apart and
    leaves a row with no gradient alone.
    """

    def per_row(leaf: Array) -> bool:
        return leaf.shape[:1] == table.shape[:1]

    rows = touched.take(table)
    row_state = jax.tree.map(lambda leaf: touched.take(leaf) if per_row(leaf) else leaf, state)
    updates, row_state = optimiser.update(gradient, row_state, rows)
    state = jax.tree.map(
        lambda old, new: touched.put(old, new) if per_row(old) else new, state, row_state
    )
    return touched.put(table, optax.apply_updates(rows, updates)), state
