"""A user's column, with a value for each document."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topic_core.errors import InputError


def cell_at(column: Any, row: int) -> Any:
    """Index by position, which a pandas column does not do by itself."""
    return getattr(column, "iloc", column)[row]


def check_column(name: str, values: Sequence[object] | None, documents: int) -> None:
    """Raise `InputError` unless there is a value for each document."""
    if values is None:
        return
    if isinstance(values, str) or hasattr(values, "columns") or not hasattr(values, "__len__"):
        raise InputError(f"{name} must be a list or one column, not a {type(values).__name__}.")
    if len(values) != documents:
        raise InputError(
            f"There are {len(values):,} {name} for {documents:,} documents. "
            "Give one for each document that the model was fitted on, in the same order."
        )


def encode_column(values: Sequence[Any]) -> tuple[np.ndarray, pa.Array]:
    """Return each document's code, and the distinct values as text; "" where there is none."""
    try:
        cells = pa.array(values, from_pandas=True).cast(pa.large_string())
    except (pa.ArrowException, UnicodeError, OverflowError):  # lists, or cells of several types
        cells = pa.array([_cell_text(value).encode(errors="replace") for value in values])
        cells = cells.cast(pa.large_string())
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    encoded = pc.utf8_trim_whitespace(cells.fill_null("")).dictionary_encode()
    return encoded.indices.to_numpy(), encoded.dictionary


def _cell_text(value: Any) -> str:
    if isinstance(value, list | tuple | set | np.ndarray):
        return "|".join(map(str, value))
    return "" if value is None or str(value) in ("nan", "<NA>") else str(value)
