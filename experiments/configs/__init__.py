"""Configs are TOML files whose keys are the flags of `experiments.run`."""

import tomllib
from pathlib import Path
from typing import Any

from topic_core.errors import InputError

_FOLDER = Path(__file__).parent


def config_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def read_config(name_or_file: str) -> dict[str, Any]:
    """Return the settings of a built-in config or of a user's file."""
    built_in = name_or_file in config_names()
    path = _FOLDER / f"{name_or_file}.toml" if built_in else Path(name_or_file).expanduser()
    if not path.is_file():
        raise InputError(
            f"--config must be a TOML file or one of: {', '.join(config_names())}. "
            f"Got {name_or_file!r}."
        )
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
