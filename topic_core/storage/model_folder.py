"""A saved model: orbax arrays and JSON. Loading one runs no code from it."""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from topic_core.errors import InputError
from topic_core.paths import user_path
from topic_core.storage.checksums import folder_checksums, has_checksum
from topic_core.storage.json_files import write_json
from topic_core.storage.model_arrays import read_model_array, write_model_arrays
from topic_core.storage.output_folder import NO_ROOM, staged_folder
from topic_core.text.vocabulary import Vocabulary

FORMAT_VERSION = 2


class SavedModel(NamedTuple):
    arrays: dict[str, np.ndarray]
    vocabulary: Vocabulary
    details: dict[str, Any]
    version: int  # of the format that it was saved in


def save_model(
    folder: str | os.PathLike[str],
    kind: str,
    arrays: Mapping[str, Any],
    vocabulary: Vocabulary,
    details: Mapping[str, Any],
) -> None:
    """Write a model of some `kind`, with `details` that JSON can hold, in place of any earlier.

    An array that is `None` is left out.
    """
    tables = {name: np.asarray(array) for name, array in arrays.items() if array is not None}
    header = {
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "arrays": {name: [table.dtype.name, table.shape] for name, table in tables.items()},
        "details": details,
    }
    with staged_folder(user_path(folder), "model") as stage:
        try:
            write_model_arrays(stage / "arrays", tables)
        except ValueError as error:  # TensorStore gives the system's error only in words
            for code in NO_ROOM:
                if os.strerror(code) in str(error):
                    raise OSError(code, os.strerror(code)) from error
            raise
        write_json(stage / "vocabulary.json", vocabulary.to_json())
        write_json(stage / "model.json", header | {"files": folder_checksums(stage)})


def model_kind(folder: str | os.PathLike[str]) -> str:
    """Return which model a folder holds, such as `cate`."""
    return str(_read_header(user_path(folder))["kind"])


def load_model(folder: str | os.PathLike[str], kind: str) -> SavedModel:
    """Read a model that `save_model` wrote."""
    path = user_path(folder)
    header = _read_header(path)
    if header["kind"] != kind:
        raise InputError(f"{path} holds a {header['kind']} model, not a {kind} model.")
    with reported_as_damage(path / "model.json"):
        _check_files(path, header.get("files", {}))
        layouts = {name: (dtype, shape) for name, (dtype, shape) in header["arrays"].items()}
        details = dict(header["details"])
    with reported_as_damage(path / "vocabulary.json"):
        vocabulary = Vocabulary.from_json(json.loads((path / "vocabulary.json").read_bytes()))
    arrays = {}
    for name, layout in layouts.items():
        with reported_as_damage(f"The array {name!r} in {path / 'arrays'}"):
            arrays[name] = read_model_array(path / "arrays", name, *layout)
    return SavedModel(arrays, vocabulary, details, header["format_version"])


@contextlib.contextmanager
def reported_as_damage(part: object) -> Iterator[None]:
    """Turn the errors of reading a part of a model into one message that names it."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OSError, RecursionError) as error:
        raise _damaged(part) from error


def _damaged(part: object) -> InputError:
    return InputError(f"{part} is missing, damaged or cut short. Copy the model again.")


def _check_files(folder: Path, checksums: Mapping[str, str]) -> None:
    root = folder.resolve()
    named = [folder / name for name in ("arrays", "vocabulary.json", *checksums)]
    for path in (*named, *(folder / "arrays").rglob("*")):
        if not Path(os.path.realpath(path)).is_relative_to(root):
            raise InputError(f"{path} leads out of the model's folder. Copy the file itself there.")
    for name, expected in checksums.items():
        if not has_checksum(folder / name, expected):
            raise _damaged(folder / name)


def _read_header(folder: Path) -> dict[str, Any]:
    file = folder / "model.json"
    if not file.is_file():
        hint = f" Use {folder / 'model'}." if (folder / "model" / "model.json").is_file() else ""
        raise InputError(f"{folder} is not a saved model: it has no model.json.{hint}")
    with reported_as_damage(file):
        header = json.loads(file.read_bytes())
        if header["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"The model in {folder} has format {header['format_version']}, but this release "
                f"reads up to format {FORMAT_VERSION}. Upgrade the package."
            )
        if "kind" not in header:
            raise _damaged(file)
    return header


def index_to_save(index: Any) -> np.ndarray | None:
    """Return a pandas index if it is of numbers, for which positions would pass in a join.

    Any other index may name people, and a join on it cannot go wrong unseen.
    """
    values = np.asarray(index)
    return values if values.dtype.kind in "iuf" else None
