"""A saved model: orbax arrays and JSON. Loading one runs no code from it."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from topic_core.array_files import read_arrays, write_arrays
from topic_core.errors import InputError
from topic_core.staging import staged_folder
from topic_core.text.vocabulary import Vocabulary

FORMAT_VERSION = 1


class SavedModel(NamedTuple):
    arrays: dict[str, np.ndarray]
    vocabulary: Vocabulary
    details: dict[str, Any]


def save_model(
    folder: str | os.PathLike[str],
    kind: str,
    arrays: Mapping[str, Any],
    vocabulary: Vocabulary,
    details: Mapping[str, Any],
) -> None:
    """Write a model of some `kind`, with `details` that JSON can hold, in place of any earlier."""
    tables = {name: np.asarray(array) for name, array in arrays.items()}
    header = {
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "arrays": {name: [table.dtype.name, table.shape] for name, table in tables.items()},
        "details": details,
    }
    with staged_folder(Path(folder).expanduser(), "model") as stage:
        # Orbax refuses arrays of size zero; their shape in the header is all there is to them.
        filled = {name: table for name, table in tables.items() if table.size}
        write_arrays(stage / "arrays", filled)
        for name, content in (("vocabulary", vocabulary.to_json()), ("model", header)):
            text = json.dumps(content, ensure_ascii=False, default=lambda value: value.tolist())
            (stage / f"{name}.json").write_text(text, encoding="utf-8")


def model_kind(folder: str | os.PathLike[str]) -> str:
    """Return which model a folder holds, such as `cate`."""
    return _read_header(Path(folder).expanduser())["kind"]


def load_model(folder: str | os.PathLike[str], kind: str) -> SavedModel:
    """Read a model that `save_model` wrote."""
    path = Path(folder).expanduser()
    header = _read_header(path)
    if header["kind"] != kind:
        raise InputError(f"{path} holds a {header['kind']} model, not a {kind} model.")
    try:
        words = json.loads((path / "vocabulary.json").read_text(encoding="utf-8"))
        stored = read_arrays(path / "arrays")
        arrays = {
            name: stored[name] if all(shape) else np.zeros(shape, dtype)
            for name, (dtype, shape) in header["arrays"].items()
        }
        return SavedModel(arrays, Vocabulary.from_json(words), header["details"])
    except Exception as error:  # orbax raises plain `Exception` for a damaged array
        raise InputError(f"The model in {path} is damaged or incomplete. Copy it again.") from error


def _read_header(folder: Path) -> dict[str, Any]:
    file = folder / "model.json"
    if not file.is_file():
        hint = f" Use {folder / 'model'}." if (folder / "model" / "model.json").is_file() else ""
        raise InputError(f"{folder} is not a saved model: it has no model.json.{hint}")
    try:
        header = json.loads(file.read_text(encoding="utf-8"))
        newer = header["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{file} is damaged. Copy the model again.") from error
    if newer:
        raise InputError(
            f"The model in {folder} has format {header['format_version']}, but this release reads "
            f"up to format {FORMAT_VERSION}. Upgrade the package."
        )
    return header
