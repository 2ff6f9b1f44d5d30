"""The output folder."""

import dataclasses
import platform
from collections.abc import Callable, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from topic_core.errors import InputError
from topic_core.storage.json_files import write_json
from topic_core.storage.output_folder import check_writable, staged_folder, written_files

_FILES = ("topics.json", "documents.csv", "words.csv", "metrics.json", "report.html")
_NAMES = (*_FILES, "counts.csv", "to_check.csv", "vectors.npy", "model", "export")


@dataclasses.dataclass(frozen=True)
class Outputs:
    """What a job hands back. Tables map column names to their cells."""

    summary: str  # printed on stdout
    documents: Mapping[str, Sequence[Any]] | None  # `label` ("" if empty), `confidence`, ...
    topics: Mapping[str, Sequence[str]] | None = None
    words: Mapping[str, Sequence[Any]] | None = None  # `term`, `count`, ...
    metrics: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # `tokens`, `scores`, ...
    seconds: Mapping[str, float] = dataclasses.field(default_factory=dict)  # by stage
    tables: Mapping[str, Mapping[str, Sequence[Any]]] = dataclasses.field(default_factory=dict)
    notice: str = ""  # what a reader must know first; `summary` opens with it too
    embed: Callable[[], Any] | None = None  # gives a vector for each document
    result: Any = None  # what the model's `fit` returned, for the report
    view: Callable[[], Any] | None = None  # for a report of new documents, in place of `result`
    corpus_shares: Sequence[float] | None = (
        None  # of the model's corpus, to compare new documents with
    )
    # Other files or folders, each with the function that writes it.
    folders: Mapping[str, Callable[[Path], None]] = dataclasses.field(default_factory=dict)

    def shown(self, texts: Sequence[str] | None = None) -> Any:
        """Return the `View` of the topics, or `None` if the job gives none."""
        if self.view:
            return self.view()
        return None if self.result is None else self.result.view(texts)


def check_output(folder: Path, saves_model: bool, more: Sequence[str] = ()) -> None:
    """Fail before the long work if the results could not be written, or would cost a model."""
    if not saves_model and Path("model/model.json") in written_files(folder, "results"):
        raise InputError(
            f"Writing to {folder} would remove the model in it. Choose another --output."
        )
    check_writable(folder, "results", (*_NAMES, *more))


def write_outputs(
    folder: Path,
    outputs: Outputs,
    ids: Sequence[str] | None,
    report: Callable[[Path], None],
    metrics: Callable[[], dict[str, Any]],
) -> None:
    """Replace an earlier run's files. `metrics` is called last, so that it can time the rest."""
    from experiments.cli.csv_files import write_table

    with staged_folder(folder, "results") as stage:
        if outputs.documents is not None:
            rows = {"row": range(len(outputs.documents["label"])), **outputs.documents}
            write_table(stage / "documents.csv", {**rows, "id": ids} if ids else rows)
        for name, columns in outputs.tables.items():
            write_table(stage / name, columns)
        if outputs.topics is not None:
            write_json(stage / "topics.json", outputs.topics, indent=2)
        if outputs.words is not None:
            write_table(stage / "words.csv", outputs.words)
        for name, write in outputs.folders.items():
            write(stage / name)
        report(stage / "report.html")
        write_json(stage / "metrics.json", metrics() | environment(), indent=2)


def environment() -> dict[str, Any]:
    """Return the versions and the device that a result came from."""
    import jax

    packages = ("cate-jax", "jax", "jaxlib", "optax", "numpy")
    versions = {
        p: distribution.version for p in packages for distribution in metadata.distributions(name=p)
    }
    return {
        "versions": {"python": platform.python_version(), **versions},
        "device": jax.devices()[0].device_kind,
        "devices": jax.device_count(),
    }
