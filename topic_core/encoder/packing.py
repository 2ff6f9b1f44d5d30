"""Lay texts of any length side by side in rows of one length, so that one program serves all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int


class PackedRows(NamedTuple):
    """Texts in rows. Padding has the slot -1."""

    tokens: Int[np.ndarray, "row place"]
    positions: Int[np.ndarray, "row place"]  # within the token's own text
    slots: Int[np.ndarray, "row place"]  # which of the row's texts the token belongs to
    owners: Int[np.ndarray, "row slot"]  # the text in each slot, or -1


def pack(texts: Sequence[Sequence[int]], length: int, slots: int) -> PackedRows:
    """Put the longest text first, each into the fullest row that has room (best fit)."""
    sizes = np.array([len(text) for text in texts])
    rows, starts, numbers = (np.zeros(len(texts), np.int32) for _ in range(3))
    with_room: list[list[int]] = [[] for _ in range(length + 1)]  # rows, by their free places
    held: list[int] = []
    for text in np.argsort(-sizes, kind="stable").tolist():
        size = len(texts[text])
        room = next((free for free in range(size, length) if with_room[free]), length)
        row = with_room[room].pop() if room < length else len(held)
        if row == len(held):
            held.append(0)
        rows[text], starts[text], numbers[text] = row, length - room, held[row]
        held[row] += 1
        if held[row] < slots:
            with_room[room - size].append(row)

    within = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    places = np.repeat(rows, sizes), np.repeat(starts, sizes) + within
    blanks = ((length, 0), (length, 0), (length, -1), (slots, -1))
    packed = PackedRows._make(
        np.full((len(held), width), blank, np.int32) for width, blank in blanks
    )
    packed.tokens[places] = [token for text in texts for token in text]
    packed.positions[places], packed.slots[places] = within, np.repeat(numbers, sizes)
    packed.owners[rows, numbers] = np.arange(len(texts))
    return packed
