"""The methods by which a result of either model shows itself. Each imports what it needs."""

import importlib
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from topic_core.errors import InputError

if TYPE_CHECKING:
    from topic_core.findings.view import View

IN_SCOPE = 0.5  # from which a document counts as being about its topic
_FORMATS = (".png", ".svg", ".pdf")


class Showable:
    """A subclass gives `view` and `words`, and may add tables and figures of its own."""

    def view(self, texts: Sequence[str | None] | None = None) -> "View":
        raise NotImplementedError

    def words(self) -> dict[str, Any]:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        from topic_core.report.page import render_overview

        return render_overview(self.view())

    def save_report(
        self,
        path: str | os.PathLike[str],
        texts: Sequence[str | None] | None = None,
        *,
        labels: Sequence[Any] | None = None,
        groups: Sequence[Any] | None = None,
        ids: Sequence[Any] | None = None,
        title: str = "",
    ) -> None:
        """Write the report as one HTML file.

        Args:
            path: Where to write it. The name must end in `.html`.
            texts: The documents that were fitted, to quote them as they were written.
            labels: Known labels, for a confusion matrix.
            groups: A value such as a year for each document, to split the topics by.
            ids: What to call each document, beside its row.
            title: What to call the corpus.
        """
        from topic_core.report.page import Context, render_report

        file = _file(path, (".html", ".htm"))
        context = Context(title, labels, groups, _name_of(groups), ids)
        page = render_report(self.view(texts), context)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(page)

    def to_frame(self, table: str = "topics") -> Any:
        """Return a `pandas.DataFrame` of the `"topics"`, `"terms"`, `"documents"` or `"words"`.

        CatE also has `"coarse_to_fine"`, and `"table_6"` with the paper's ranges of κ.
        """
        return _optional("pandas").DataFrame(_chosen("table", table, self._tables())())

    def plot(
        self,
        figure: str = "sizes",
        path: str | os.PathLike[str] | None = None,
        *,
        labels: Sequence[Any] | None = None,
        groups: Sequence[Any] | None = None,
    ) -> Any:
        """Return a Matplotlib figure, and save it if `path` names a PNG, SVG or PDF file.

        The figures are `"sizes"`, `"terms"`, `"map"`, `"training"`, `"groups"` (give `groups`) and
        `"confusion"` (give `labels`). CatE also has `"epochs"`, `"coarse_to_fine"` and `"table_6"`.
        """
        file = None if path is None else _file(path, _FORMATS)
        _optional("matplotlib")
        drawn = _chosen("figure", figure, self._figures(labels, groups))()
        if file:
            file.parent.mkdir(parents=True, exist_ok=True)
            drawn.savefig(file, dpi=200)
        return drawn

    def _tables(self) -> dict[str, Callable[[], Mapping[str, Any]]]:
        from topic_core.report import frames

        return {
            "topics": lambda: frames.topic_table(self.view()),
            "terms": lambda: frames.term_table(self.view()),
            "documents": lambda: {
                "label": (view := self.view()).labels,
                "confidence": view.confidence,
            },
            "words": self.words,
        }

    def _figures(self, labels: Any, groups: Any) -> dict[str, Callable[[], Any]]:
        from topic_core.findings.topics import Findings
        from topic_core.findings.view import check_column
        from topic_core.report import cross_tables, figures, term_map

        view = self.view()
        findings = Findings(view)

        def required(name: str, values: Any) -> Any:
            if values is None:
                raise InputError(f"This figure needs {name}=..., with a value for each document.")
            check_column(name, values, len(view.labels))
            return values

        def by_group() -> Any:
            found = cross_tables.shares_by_group(
                findings, required("groups", groups), _name_of(groups)
            )
            return figures.trends(found.lines) if found.lines else figures.grid(found.grid)

        return {
            "sizes": lambda: figures.sizes(findings),
            "terms": lambda: figures.terms(findings),
            "map": lambda: figures.scatters([term_map.term_map(view)]),
            "training": lambda: figures.lines(view.curves),
            "groups": by_group,
            "confusion": lambda: figures.grid(
                cross_tables.confusion(findings, required("labels", labels))
            ),
        }


def _chosen(kind: str, name: str, choices: Mapping[str, Callable[[], Any]]) -> Callable[[], Any]:
    if name not in choices:
        raise InputError(f"There is no {kind} {name!r}. Choose from: {', '.join(choices)}.")
    return choices[name]


def _file(path: str | os.PathLike[str], suffixes: Sequence[str]) -> Path:
    from topic_core.paths import user_path

    file = user_path(path)
    if file.suffix.lower() not in suffixes:
        raise InputError(f"The name of {file} must end in {' or '.join(suffixes)}.")
    return file


def _name_of(column: Any) -> str:
    return str(getattr(column, "name", None) or "group")


def _optional(package: str) -> ModuleType:
    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise InputError(f"This needs {package}: pip install {package}") from error
