"""Packages that only the baselines need."""

import importlib
from types import ModuleType


class Unavailable(Exception):
    """A baseline cannot run here. The message says why, and stands in its row of the table."""


def require(package: str, extra: str = "baselines") -> ModuleType:
    try:
        return importlib.import_module(package)
    except ImportError as error:
        missing = (error.name or package).partition(".")[0]
        raise Unavailable(f"it needs {missing}; install cate-jax[{extra}]") from error
