"""The ids, groups and known labels of a model's corpus, which are saved beside it for `ask`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from topic_core.errors import InputError
from topic_core.storage.checksums import checksum

_FILE = "columns.json"


def save_columns(model: Path, columns: Mapping[str, Any]) -> None:
    if any(columns.values()):
        saved = {"of": checksum(model / "model.json"), **columns}
        (model / _FILE).write_text(json.dumps(saved), encoding="utf-8")


def saved_columns(model: Path) -> dict[str, Any]:
    """Return the columns in a model's folder, unless another model has been saved there since."""
    if not (model / _FILE).is_file():
        return {}
    try:
        columns = json.loads((model / _FILE).read_bytes())
        return columns if columns.pop("of") == checksum(model / "model.json") else {}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{model / _FILE} is damaged. Copy the model again.") from error
