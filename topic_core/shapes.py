"""Round sizes up, so that corpora of similar size share their compiled programs."""

import numpy as np

_FINE_ABOVE = 2**18  # from here on, padding costs more than compiling does


def bucket(size: int, least: int = 1) -> int:
    """Return the next of 1, 2, 3, 4, 6, 8, 12, ..., which get eight times as dense when large."""
    size = max(int(size), least)
    unit = 2 ** max(size.bit_length() - (5 if size > _FINE_ABOVE else 2), 0)
    return size + -size % unit


def pad_rows(array: np.ndarray, rows: int, fill: float = 0) -> np.ndarray:
    padded = np.full((rows, *array.shape[1:]), fill, array.dtype)
    padded[: len(array)] = array
    return padded
