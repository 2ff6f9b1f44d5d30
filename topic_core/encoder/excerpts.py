"""Bound how much text the encoder reads. Sizes are bytes of UTF-8, about 4.5 to a token."""

import numpy as np
from jaxtyping import Int

MOST_BYTES = 8192  # of any one document
_STRETCH_BYTES = 250


def excerpt(text: str, most: int) -> str:
    """Return the text, or if it is over `most` long, its opening and stretches from all over."""
    data = text.encode(errors="replace")
    if len(data) <= most:
        return data.decode()
    opening = most // 2
    count = max(opening // _STRETCH_BYTES, 1)
    size, step = opening // count, (len(data) - opening) / count
    starts = (int(opening + (index + 0.5) * step - size / 2) for index in range(count))
    stretches = [data[:opening], *(data[start : start + size] for start in starts)]
    return " ".join(stretch.decode(errors="ignore") for stretch in stretches)


def allowance(sizes: Int[np.ndarray, "document"], budget: int) -> int:
    """Return the most that may be read of each document, for all of them to fit in the budget."""
    ordered = np.sort(np.minimum(sizes, MOST_BYTES))
    if ordered.sum() <= budget:
        return MOST_BYTES
    shorter, left = np.cumsum(ordered) - ordered, np.arange(len(ordered), 0, -1)
    first_cut = np.argmax(shorter + left * ordered > budget)
    return int((budget - shorter[first_cut]) // left[first_cut])
