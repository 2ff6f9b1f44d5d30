"""Choose some of a large corpus's documents, within a budget."""

import math
from collections.abc import Iterable

import numpy as np
from jaxtyping import Int

SURVEYED_DOCUMENTS = 20_000  # enough to show a corpus's languages, boilerplate and usual text


def sample_rows(
    sizes: Int[np.ndarray, "row"],
    most_size: float = math.inf,
    most_rows: int = SURVEYED_DOCUMENTS,
    seed: int = 0,
    groups: Iterable[Int[np.ndarray, "member"]] = (),
    least_of_group: int = 0,
) -> Int[np.ndarray, "chosen"]:
    """Return rows in a random order, as many as both bounds allow. A row of size 0 is never taken.

    Extra rows are added, beyond the bounds, until each of the `groups` has `least_of_group` of its
    members chosen, or all of them. A group may be the documents that use a rare name.
    """
    order = np.random.default_rng(seed).permutation(np.flatnonzero(sizes))
    fitting = int(np.searchsorted(np.cumsum(sizes[order]), most_size, side="right"))
    chosen = np.arange(len(order)) < min(max(fitting, 1), most_rows)
    for members in () if chosen.all() else groups:
        chosen[np.flatnonzero(np.isin(order, members))[:least_of_group]] = True
    return order[chosen]
