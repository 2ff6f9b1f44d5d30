"""Configs are TOML files whose keys are the flags of `experiments.run`."""

import os
import tomllib
from pathlib import Path
from typing import Any

from topic_core.errors import InputError
from topic_core.paths import user_path
from topic_core.reading.files import read_text

_FOLDER = Path(__file__).parent


def config_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def read_config(name_or_file: str) -> dict[str, Any]:
    """Return the settings of a built-in config or of a user's file."""
    built_in = name_or_file in config_names()
    path = _FOLDER / f"{name_or_file}.toml" if built_in else user_path(name_or_file)
    if not os.path.isfile(path):  # noqa: PTH113 (`Path` raises for a name that is too long)
        raise InputError(
            f"--config must be a TOML file or one of: {', '.join(config_names())}. "
            f"Got {name_or_file!r}."
        )
    text, _ = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
