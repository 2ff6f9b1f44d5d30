"""Corpora that configs name.

Each module of `DATASETS` has `load(data_dir: str) -> Documents`.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from topic_core import Documents

DATASETS = ("sotu", "reuters", "newsgroups", "imdb", "tagmynews", "trec", "stackoverflow")


def load_dataset(name: str, data_dir: str = "") -> "Documents":
    return importlib.import_module(f"{__name__}.{name}").load(data_dir)
