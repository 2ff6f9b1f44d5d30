"""One module for each model, between the commands and that model's package.

A job module imports quickly, and has:

- `CONFIG`, `TEXT_SETTINGS` and `OPTIONS`: default instances of the dataclasses whose fields are
  the model's flags. `type(CONFIG).paper(**changes)` gives the paper's algorithm.
- `run(request: Request) -> Outputs`.
- `apply(model: Path, texts: Sequence[str], encoder: str, progress: bool) -> Outputs`, if it saves a
  model of its own name.
"""

import dataclasses
import importlib
import pkgutil
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from topic_core import Category, TextSettings

JOBS = tuple(module.name for module in pkgutil.iter_modules(__path__))


@dataclasses.dataclass(frozen=True)
class Request:
    """All that a model may see of a run. The known labels are not part of it."""

    texts: Callable[[], Sequence[str]]  # reads the corpus or data set that the flags name
    categories: tuple["Category", ...]  # empty if none were given
    config: Any
    text_settings: "TextSettings"
    options: Any  # of the type of the job's `OPTIONS`
    progress: bool
    checkpoint_dir: Path | None  # what is in it is removed once the results are written
    data_dir: str


def load_jobs() -> dict[str, ModuleType]:
    return {name: importlib.import_module(f"{__name__}.{name}") for name in JOBS}
