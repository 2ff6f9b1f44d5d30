"""Round sizes up, so that corpora of similar size share their compiled programs."""

import numpy as np

_FINE_ABOVE = 2**18  # from here on, padding costs more than compiling does


def bucket(size: int, least: int = 1) -> int:
    """Round a size up to the next of 1, 2, 3, 4, 6, 8, 12, ...: two steps for each doubling.

    Above `_FINE_ABOVE` there are 16 steps for each doubling.
    """
    size = max(int(size), least)
    unit = 2 ** max(size.bit_length() - (5 if size > _FINE_ABOVE else 2), 0)
    return size + -size % unit


def pad_to(array: np.ndarray, shape: tuple[int, ...], value: float = 0) -> np.ndarray:
    after = [(0, wanted - size) for wanted, size in zip(shape, array.shape, strict=True)]
    return np.pad(array, after, constant_values=value)


def pad_rows(array: np.ndarray, rows: int) -> np.ndarray:
    return pad_to(array, (rows, *array.shape[1:]))


def dense_side(size: int) -> int:
    """Round a side of a dense matrix up to 64, or else to a multiple of 512.

    For large sizes this pads less than `bucket`, as dense zeros cost as much as any other entry.
    """
    return size + -size % (512 if size > 64 else 64)
