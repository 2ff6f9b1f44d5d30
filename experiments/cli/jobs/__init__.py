"""One module for each model, between the commands and that model's package.

A job module imports quickly, and has:

- `CONFIG`, `TEXT_SETTINGS` and `OPTIONS`: default instances of the dataclasses whose fields are
  the model's flags. `type(CONFIG).paper(**changes)` gives the paper's algorithm.
- `run(request: Request) -> Outputs`.
- If it saves a model of its own name: `load(model: Path, encoder: str)`, `result_outputs(result)`,
  `new_outputs(result, labelled, texts)`, and `BESIDE_MODEL`, the other folders that it writes.
"""

import dataclasses
import importlib
import pkgutil
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from topic_core.errors import InputError

if TYPE_CHECKING:
    from topic_core import Category, TextSettings

JOBS = tuple(module.name for module in pkgutil.iter_modules(__path__))


@dataclasses.dataclass(frozen=True)
class Request:
    """All that a model may see of a run. The known labels are not part of it."""

    texts: Callable[[], Sequence[str]]  # reads the corpus or data set that the flags name
    verdicts: Callable[[], dict[str, Any]]  # the keywords of `fit` for any checked rows
    categories: tuple["Category", ...]  # empty if none were given
    config: Any
    text_settings: "TextSettings"
    options: Any  # of the type of the job's `OPTIONS`
    progress: bool
    checkpoint_dir: Path | None  # what is in it is removed once the results are written
    data_dir: str


def load_jobs() -> dict[str, ModuleType]:
    return {name: importlib.import_module(f"{__name__}.{name}") for name in JOBS}


def job_of(model: Path) -> ModuleType:
    """Return the job that reads a saved model."""
    from topic_core.storage.model_folder import model_kind

    job = load_jobs().get(kind := model_kind(model))
    if job is None or not hasattr(job, "load"):
        raise InputError(f"{model} holds a {kind!r} model, which cannot label documents.")
    return job
