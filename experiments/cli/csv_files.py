"""Write CSV files that are safe to open in a spreadsheet or to print on a terminal."""

import codecs
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_BATCH_CELLS = 1_000_000
_SIGNS = r"=+\-@\x{FF1D}\x{FF0B}\x{FF0D}\x{FF20}\x{FE66}\x{FE62}\x{FE63}\x{FE6B}"
_FORMULA = rf"[\pZ\p{{Cf}}\"]*[{_SIGNS}]"
_NUMBER = r"^-[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?$"
_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
_NEEDS_CARE = rf'^{_FORMULA}|;{_FORMULA}|[",\x00-\x1f\x7f-\x9f]'


def write_table(path: Path, columns: Mapping[str, Sequence[Any]]) -> None:
    """Write columns of equal length under their names. Floats get four decimals."""
    header, arrays = _array(list(columns)), [_array(cells) for cells in columns.values()]
    texts = [array for array in (header, *arrays) if array.type == pa.large_string()]
    rows = max(_BATCH_CELLS // max(len(arrays), 1), 1)
    comma, newline = (pa.scalar(text, pa.large_string()) for text in ",\n")
    with path.open("wb") as file:
        # Excel reads UTF-8 only after a byte-order mark.
        if not all(pc.all(pc.string_is_ascii(text), min_count=0).as_py() for text in texts):
            file.write(codecs.BOM_UTF8)
        file.write(",".join(_cells(header).to_pylist()).encode() + b"\n")
        for start in range(0, max(map(len, arrays), default=0), rows):
            cells = [_cells(array[start : start + rows]) for array in arrays]
            lines = pc.binary_join_element_wise(*cells, comma)
            whole = pa.LargeListArray.from_arrays([0, len(lines)], lines)
            file.write(pc.binary_join(whole, newline)[0].as_buffer())
            file.write(b"\n")


def _array(cells: Any) -> pa.Array:
    """Return a column of numbers or of text."""
    if isinstance(cells, range):
        cells = np.arange(cells.start, cells.stop, cells.step)
    try:
        array = cells if isinstance(cells, pa.Array | pa.ChunkedArray) else pa.array(cells)
        array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
        if pa.types.is_integer(array.type) or pa.types.is_floating(array.type):
            return array
        if not pa.types.is_boolean(array.type):
            return array.cast(pa.large_string())
    except (pa.ArrowException, UnicodeError, OverflowError):
        pass  # cells of several types, or half of an emoji
    rounded = (round(cell, 4) if isinstance(cell, float) else cell for cell in cells)
    encoded = [b"" if cell is None else str(cell).encode(errors="replace") for cell in rounded]
    return pa.array(encoded, pa.large_string())


def _cells(array: pa.Array) -> pa.Array:
    """Return each value as it stands in the file."""
    if pa.types.is_floating(array.type):
        rounded = np.round(array.cast(pa.float64()).to_numpy(zero_copy_only=False), 4) + 0.0
        array = pa.array(rounded, mask=~np.isfinite(rounded))
    cells = array.cast(pa.large_string()).fill_null("")
    if array.type != pa.large_string():
        return cells
    marked = pc.match_substring_regex(cells, _NEEDS_CARE)
    return pc.replace_with_mask(cells, marked, _quoted(_inert(cells.filter(marked))))


def _inert(cells: pa.Array) -> pa.Array:
    """Replace control characters, and put an apostrophe before what could run as a formula."""
    cells = pc.replace_substring_regex(cells, _CONTROL, "?")
    cells = pc.replace_substring_regex(cells, r"\r\n?", "\n")
    # Where the list separator is a semicolon, or on pasting, a cell also starts after these.
    cells = pc.replace_substring_regex(cells, rf"([;\t\n])({_FORMULA})", r"\1'\2")
    guarded = pc.replace_substring_regex(cells, rf"^({_FORMULA}|\t)", r"'\1")
    return pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, guarded)


def _quoted(cells: pa.Array) -> pa.Array:
    doubled = pc.replace_substring(cells, '"', '""')
    return pc.replace_substring_regex(doubled, r'(?s)^(.*[",\n].*)$', r'"\1"')
