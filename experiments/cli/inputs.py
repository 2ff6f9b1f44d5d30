"""From flags to documents and category names."""

import functools
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import topic_core
from experiments.cli.options import FileOptions, RunOptions
from experiments.cli.saved_columns import saved_columns
from experiments.datasets import load_dataset
from topic_core import InputError, Timer
from topic_core.paths import user_path

if TYPE_CHECKING:
    from topic_core.result import TopicResult

_LIST_SUFFIXES = (".txt", ".csv", ".tsv", ".json", ".md", ".xlsx", ".xls", ".ods")


def list_file(typed: str) -> Path | None:
    """Return the file that a flag names, or `None` if the flag is itself the list."""
    path = Path(os.path.expanduser(typed))  # noqa: PTH111 (`Path` fails on an unknown ~user)
    looks_like_one = (
        path.suffix.lower() in _LIST_SUFFIXES and "," not in typed and "\n" not in typed
    )
    return path if looks_like_one or (os.path.isfile(path)) else None  # noqa: PTH113


def listed_lines(typed: str) -> list[str] | None:
    """Return the lines of the file that a flag names, without blank ones and comments."""
    file = list_file(typed) if typed else None
    if file is None:
        return None

    from topic_core.categories.name_lists import read_lines

    return list(filter(str.strip, read_lines(file)))


class Inputs:
    """Reads each input once, when it is first asked for."""

    def __init__(self, files: FileOptions, run: RunOptions, timer: Timer) -> None:
        self.files, self.run, self.timer = files, run, timer
        self.is_authors_data = run.dataset in ("nyt", "yelp")
        self.was_read = False
        is_folder = files.corpus and os.path.isdir(user_path(files.corpus))  # noqa: PTH112
        self._id_column = files.id_column or ("file" if is_folder else "")
        self._recalled: dict[str, Any] = {}
        self.labels: list[str] | None = None  # the known ones, for scoring alone
        if files.corpus and self.is_authors_data:
            raise InputError(
                f"This config runs on the {run.dataset} data set. Put that in --data_dir, or use "
                "--config=cate for another corpus."
            )
        if run.categories and run.authors_categories and not self.is_authors_data:
            raise InputError("Give --categories or --authors_categories, not both.")

    @functools.cached_property
    def categories(self) -> tuple["topic_core.Category", ...]:
        if self.run.categories:
            file = list_file(self.run.categories)
            return (
                topic_core.read_categories(file)
                if file
                else topic_core.parse_categories(self.run.categories)
            )
        if self.is_authors_data:
            return self._task.categories
        if self.run.authors_categories:
            return topic_core.read_categories(self.run.authors_categories, authors_format=True)
        return ()

    @functools.cached_property
    def _task(self) -> Any:
        from experiments.datasets.authors import load_task

        with self.timer("read"):
            return load_task(self.run.dataset, self.run.authors_categories, self.run.data_dir)

    @functools.cached_property
    def documents(self) -> "topic_core.Documents":
        files = self.files
        named = (files.label_column, self._id_column, files.group_column, files.checked_column)
        columns = [name for name in named if name]
        if self.is_authors_data:
            documents = self._task.documents
        elif files.corpus:
            with self.timer("read"):
                documents = topic_core.read_documents(
                    files.corpus, files.text_column or None, columns, files.encoding or None
                )
        elif self.run.dataset:
            with self.timer("read"):
                documents = load_dataset(self.run.dataset, self.run.data_dir)
        else:
            raise InputError(
                "No corpus was given. Pass --corpus=FILE, or try --config=sotu_topics."
            )
        for name in set(columns) - set(documents.columns):
            raise InputError(f"The data set has no column {name!r}: {list(documents.columns)}.")
        label = files.label_column.strip().casefold()
        if label and label == str(documents.source.get("text_column")).strip().casefold():
            raise InputError("--label_column names the text column. Choose another.")
        in_archive = "label" if self.is_authors_data else ""
        self.labels = self._named(documents.columns.get(files.label_column or in_archive))
        if files.progress:
            source = ", ".join(f"{k.replace('_', ' ')}: {v!r}" for k, v in documents.source.items())
            print(f"Read {len(documents.texts):,} documents ({source})", file=sys.stderr)
        self.was_read = True
        return documents

    def verdicts(self, saved: "TopicResult | None" = None) -> dict[str, Any]:
        """Return the keywords that give a model the checked rows, or none.

        They are on the corpus of a `saved` model, where no other is read.
        """
        files = self.files
        if not (files.checked or files.checked_column):
            return {}

        from topic_core.labelling.verdict_sources import verdict_cells

        documents = len(saved.documents if saved else self.documents.texts)
        text = saved.view().text if saved else self.documents.texts.__getitem__
        given = files.checked or self.documents.columns[files.checked_column]
        cells = verdict_cells(given, documents, self.ids, text)
        return {"checked": cells, "checked_at_random": files.checked_at_random}

    def rename_labels(self, names: Mapping[str, str]) -> None:
        """Replace the known labels that equal a key, in any letter case."""
        from topic_core.categories.names import label_key

        if self.labels:
            keyed = {label_key(old): new for old, new in names.items()}
            renamed = {
                label: "|".join(keyed.get(label_key(part), part) for part in label.split("|"))
                for label in set(self.labels)
            }
            self.labels = [renamed[label] for label in self.labels]

    def _named(self, labels: list[str] | None) -> list[str] | None:
        values = self.files.label_values
        if not (labels and values):
            return labels

        from experiments.cli.scoring import named_labels

        lines = listed_lines(values)
        return named_labels(labels, "".join(f"{line}\n" for line in lines) if lines else values)

    @property
    def ids(self) -> list[str] | None:
        return self._column(self._id_column) or self._recalled.get("ids")

    @property
    def groups(self) -> list[str] | None:
        return self._column(self.files.group_column) or self._recalled.get("groups")

    @property
    def columns(self) -> dict[str, list[str] | None]:
        """What `ask` will want to know of each document."""
        return {"ids": self.ids, "groups": self.groups, "labels": self.labels}

    def recall_columns(self, model: Path) -> None:
        """Take the columns of the run that made a model."""
        self._recalled = saved_columns(model)
        self.labels = self._named(self._recalled.get("labels"))
        if self.files.label_values and not self.labels:
            raise InputError("--label_values needs a model from a run with --label_column.")

    def _column(self, name: str) -> list[str] | None:
        return self.documents.columns.get(name) if self.was_read else None
