"""CatE paper, Table 3: coherence and accuracy of the terms, against five baselines."""

from collections.abc import Iterator
from typing import Any

from experiments.papers.cate import published
from experiments.papers.cate.options import TASK_OPTIONS, Judging
from experiments.papers.table import Table, with_last

OPTIONS = {"Judging": Judging(), **TASK_OPTIONS}


def run(judging: Judging, *options: Any) -> Iterator[Table]:
    from experiments.papers.cate.mining import mine_with_each
    from experiments.papers.cate.task import Task

    task, rows = Task(*options), []
    papers = ("Paper's coherence", "Paper's MACC")
    for method, mined in mine_with_each(task, judging).items():
        row: dict[str, Any] = {"Method": method}
        if isinstance(mined, str):
            row["Note"] = mined
        else:
            row |= {"Topics": mined.num_topics, **mined.verdict.scores}
        rows.append(row | task.paper_figures(published.MINING, method, *papers))

    notes = [
        f"The paper's figures are for {task.paper_task}.",
        f"Coherence is the mean NPMI, by documents, of a category's {task.config.num_terms} terms.",
        "A baseline shows the number of topics at which it scored best, as in the paper.",
    ]
    if judging.judgements:
        notes.append("MACC is over the judged terms. Unjudged is the share of the others.")
    if task.truth is not None:
        notes.append("Label precision judges a term by its documents' labels. It is not MACC.")
    yield Table("Table 3: topic mining", with_last(rows, *papers, "Note"), notes)
