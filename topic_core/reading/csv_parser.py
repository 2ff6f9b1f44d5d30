"""Python's CSV parser, for cells of any length.

`csv.field_size_limit` would change the limit for the user's whole program. The limit is stored on
the `_csv` module object, so we load a private copy of that module.
"""

import importlib.util
from typing import Any

from topic_core import limits


def _load_parser() -> Any:
    spec = importlib.util.find_spec("_csv")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(limits.LINE_LENGTH.most)
    return module


csv = _load_parser()
