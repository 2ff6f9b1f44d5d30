"""Find a model's files: in a folder, in the Hugging Face cache, or by downloading them once.

Only the model's name is ever sent.
"""

import contextlib
import os
import queue
import sys
import threading
from pathlib import Path
from typing import Any, NamedTuple

from topic_core.errors import InputError
from topic_core.paths import user_path

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISIONS = {
    ENGLISH: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
DEFAULT_WIDTH = 384  # of the vectors of both
_PATIENCE = 5  # seconds for the hub's first answer
_WEIGHTS = "model.safetensors"
_OTHER_FILES = [
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer.json",
    "?_*/*.json",  # the folders of the modules, as in 1_Pooling
    f"?_*/{_WEIGHTS}",
]


class Source(NamedTuple):
    """Which weights an encoder has, and where to find them again."""

    name: str  # on Hugging Face, or a folder
    revision: str = ""
    weights: str = ""  # their checksum

    def __str__(self) -> str:
        return f"{self.name}@{self.revision}" if self.revision else self.name


def find_files(name: str, progress: bool) -> tuple[Path, Source]:
    """Return the folder of a model that is named by path, or as `owner/name[@revision]`."""
    if os.path.isdir(folder := user_path(name)):  # noqa: PTH112 (`Path` raises for a long name)
        return folder, Source(str(folder.resolve()))
    repository, _, revision = name.partition("@")
    if "/" not in repository:  # as sentence-transformers completes it
        repository = f"sentence-transformers/{repository}"
    revision = revision or REVISIONS.get(repository, "main")
    try:
        folder = _cached(repository, revision) or _download(repository, revision, progress)
    except Exception as error:  # the hub's client raises those of its HTTP library too
        reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise InputError(
            f"The encoder {name!r} cannot be had from a folder or from Hugging Face ({reason})."
        ) from error
    return folder, Source(repository, folder.name)


def _cached(repository: str, revision: str) -> Path | None:
    """Return the model's folder in the cache, if a download of it has run to its end."""
    from huggingface_hub import try_to_load_from_cache

    # Another program may have fetched the weights without the files that say how to pool.
    modules, *needed = (
        try_to_load_from_cache(repository, name, revision=revision)
        for name in ("modules.json", _WEIGHTS, "tokenizer.json")
    )
    whole = modules is not None and all(isinstance(path, str) for path in needed)
    return Path(str(needed[0])).parent if whole else None


def _download(repository: str, revision: str, progress: bool) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.errors import EntryNotFoundError
    from tqdm import tqdm

    class Hidden(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.pop("name", None)  # the hub's own option
            super().__init__(*arguments, **options | {"disable": True})

    _require_hub(repository, revision)
    if progress:
        print(f"Downloading the encoder {repository}, once.", file=sys.stderr)
    quiet: dict[str, Any] = {"tqdm_class": Hidden}
    folder = Path(
        snapshot_download(repository, revision=revision, allow_patterns=_OTHER_FILES, **quiet)
    )
    if not (folder / "modules.json").is_file():
        with contextlib.suppress(EntryNotFoundError):  # so the cache records that it is absent
            hf_hub_download(repository, "modules.json", revision=folder.name)
    # The weights come last, so that they show a download to be whole.
    hf_hub_download(repository, _WEIGHTS, revision=folder.name, **{} if progress else quiet)
    return folder


def _require_hub(repository: str, revision: str) -> None:
    """Fail within seconds where a download would wait and retry for minutes."""
    from huggingface_hub import get_hf_file_metadata, get_session, hf_hub_url

    answers: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()

    def ask() -> None:
        try:
            url = hf_hub_url(repository, _WEIGHTS, revision=revision)
            if (location := get_hf_file_metadata(url).location) != url:
                get_session().head(location)  # the weights have a host of their own
            answers.put(None)
        except Exception as error:
            answers.put(error)

    threading.Thread(target=ask, daemon=True).start()  # a name lookup obeys no timeout
    try:
        failure = answers.get(timeout=_PATIENCE)
    except queue.Empty:
        failure = TimeoutError(f"no answer in {_PATIENCE} seconds")
    if failure:
        raise failure
