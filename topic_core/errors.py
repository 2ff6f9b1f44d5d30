"""The error that a user can fix."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """A mistake in the input or settings. The message names the cause and the next step."""


def optional_package(name: str) -> ModuleType:
    """Import a package that only some features need."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise InputError(f"This needs {name}: pip install {name}") from error
