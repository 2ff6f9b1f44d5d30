"""What the results of both models have in common. The report's libraries load when it is made."""

import abc
import dataclasses
import functools
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from topic_core.categories.names import require_position
from topic_core.columns import check_column
from topic_core.errors import InputError, optional_package
from topic_core.findings.suggestions import suggestion_table
from topic_core.findings.topics import Findings
from topic_core.findings.view import TopicWarning, View
from topic_core.labelling.documents import Labelling
from topic_core.paths import user_path
from topic_core.report.chart_data import curve_lines
from topic_core.report.frames import count_table, term_table, topic_table
from topic_core.settings import positive

_FORMATS = (".png", ".svg", ".pdf")


class TopicResult(abc.ABC):
    """Topics with their terms, and the documents that were labelled with them."""

    documents: Labelling  # of the corpus that the model was fitted on

    @property
    @abc.abstractmethod
    def topics(self) -> dict[str, list[str]]:
        """Each topic's name, and its terms, best first."""

    @abc.abstractmethod
    def words(self) -> dict[str, Any]:
        """Return the columns of `words.csv`."""

    @abc.abstractmethod
    def _view(self) -> View:
        """Describe the model and its own corpus."""

    @functools.cached_property
    def findings(self) -> Findings:
        return Findings(self._view())

    def __getstate__(self) -> dict[str, Any]:
        """The findings hold functions, which cannot be pickled, and are quickly made again."""
        return {name: value for name, value in self.__dict__.items() if name != "findings"}

    @property
    def warnings(self) -> dict[str, list[TopicWarning]]:
        """The topics not to trust, and why."""
        assessed = zip(self.findings.view.topics, self.findings.assessments, strict=True)
        return {
            topic.name: list(verdict.warnings) for topic, verdict in assessed if verdict.warnings
        }

    def counts(self, groups: Sequence[Any] | None = None) -> dict[str, Any]:
        """Return the columns of `counts.csv`: for the whole corpus, and by any `groups`."""
        return count_table(self.documents, groups)

    def to_check(self, count: int = 100) -> dict[str, Any]:
        """Return the columns of `to_check.csv`: the rows whose verdicts would help most."""
        return suggestion_table(self.view(), positive(count))

    def top_terms(self, name: str | int, count: int | None = None) -> list[str]:
        """Return a topic's terms, best first. `count` may reach 20 past the listed ones."""
        names = list(self.topics)
        position = require_position(str(name), names)
        listed = self.topics[names[position]]
        if count is None:
            return listed
        return (listed + self._further_terms(position))[: positive(count)]

    @abc.abstractmethod
    def _further_terms(self, position: int) -> list[str]:
        """Return the best terms of a topic after those that it lists."""

    def view(self, texts: Sequence[str | None] | None = None) -> View:
        """Describe the result for a report, which quotes the `texts` that were fitted."""
        view, assessments = self.findings.view, self.findings.assessments
        return dataclasses.replace(view, texts=texts, assessments=assessments)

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
        """Return a `pandas.DataFrame`.

        The tables are `"topics"`, `"terms"`, `"documents"`, `"words"`, `"counts"` and `"to_check"`.
        CatE also has `"coarse_to_fine"`, and `"table_6"` with the paper's ranges of κ.
        """
        return optional_package("pandas").DataFrame(_chosen("table", table, self._tables())())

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
        optional_package("matplotlib")
        drawn = _chosen("figure", figure, self._figures(labels, groups))()
        if file:
            file.parent.mkdir(parents=True, exist_ok=True)
            drawn.savefig(file, dpi=200)
        return drawn

    def _tables(self) -> dict[str, Callable[[], Mapping[str, Any]]]:
        return {
            "topics": lambda: topic_table(self.view()),
            "terms": lambda: term_table(self.view()),
            "documents": lambda: self.documents.table(),
            "words": self.words,
            "counts": self.counts,
            "to_check": self.to_check,
        }

    def _figures(self, labels: Any, groups: Any) -> dict[str, Callable[[], Any]]:
        from topic_core.report import cross_tables, figures, term_map

        view = self.view()
        findings = Findings(view)

        def required(name: str, values: Any) -> Any:
            if values is None:
                raise InputError(f"This figure needs {name}=..., with a value for each document.")
            check_column(name, values, len(view.documents))
            return values

        def training() -> Any:
            if not view.curves:
                raise InputError("This model was saved without the course of its training.")
            return figures.lines(list(map(curve_lines, view.curves)))

        def by_group() -> Any:
            shares = cross_tables.shares_by_group(
                findings, required("groups", groups), _name_of(groups)
            )
            return figures.trends(shares.lines) if shares.lines else figures.grid(shares.grid)

        return {
            "sizes": lambda: figures.sizes(findings),
            "terms": lambda: figures.terms(findings),
            "map": lambda: figures.scatters([term_map.term_map(view)]),
            "training": training,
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

    file = user_path(path)
    if file.suffix.lower() not in suffixes:
        raise InputError(f"The name of {file} must end in {' or '.join(suffixes)}.")
    return file


def _name_of(column: Any) -> str:
    return str(getattr(column, "name", None) or "group")
