"""CatE paper, Table 2: each method's terms, side by side."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from experiments.papers.cate import published
from experiments.papers.cate.options import TASK_OPTIONS, Judging
from experiments.papers.table import Table
from topic_core import InputError, check_settings, setting

WRONG = " (\N{MULTIPLICATION SIGN})"


@dataclasses.dataclass(frozen=True)
class Layout:
    show: str = setting("", "Categories to show, with commas between; all unless given.")
    shown_terms: int = setting(5, "Terms to show for each category.", minimum=1)

    def __post_init__(self) -> None:
        check_settings(self)


OPTIONS = {"Layout": Layout(), "Judging": Judging(), **TASK_OPTIONS}


def run(layout: Layout, judging: Judging, *options: Any) -> Iterator[Table]:
    from experiments.papers.cate.mining import mine_with_each
    from experiments.papers.cate.task import Task
    from topic_core.categories.names import label_key

    task = Task(*options)
    keys = list(map(label_key, task.names))
    asked = [name for name in map(label_key, layout.show.split(",")) if name] or keys
    for name in set(asked) - set(keys):
        raise InputError(f"--show has {name!r}, which is none of: {', '.join(task.names)}.")
    shown = {task.names[keys.index(name)]: keys.index(name) for name in asked}
    # A category may itself be named like the first column.
    corner = "Method" + " " * ("Method" in shown)

    rows = []
    for method, mined in mine_with_each(task, judging).items():
        if isinstance(mined, str):
            rows.append({corner: method, next(iter(shown)): mined})
            continue
        row = {corner: method}
        for name, place in shown.items():
            marked = zip(mined.topics[place], mined.verdict.wrong[place], strict=False)
            row[name] = ", ".join([t + WRONG * wrong for t, wrong in marked][: layout.shown_terms])
        rows.append(row)
    if papers := {
        n: published.TERMS[keys[at]] for n, at in shown.items() if keys[at] in published.TERMS
    }:
        rows.append({corner: "CatE in the paper, on NYT or Yelp", **papers})

    judge = "most judges" if judging.judgements else "the labels" if task.truth is not None else ""
    notes = [f"{WRONG.strip()} marks a term that {judge} put outside the category."] * bool(judge)
    yield Table("Table 2: the first terms of each category", rows, notes)
