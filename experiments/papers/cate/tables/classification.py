"""CatE paper, Table 4: WeSTClass on Word2Vec, GloVe, fastText, BERT and CatE vectors."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from experiments.papers.cate import published
from experiments.papers.cate.options import TASK_OPTIONS
from experiments.papers.extras import Unavailable
from experiments.papers.table import Table, with_last
from topic_core import InputError, check_settings, setting

if TYPE_CHECKING:
    from experiments.papers.cate.task import Task

_OWN = "CatE's own classifier"
_METHODS = (*published.CLASSIFICATION, _OWN)


@dataclasses.dataclass(frozen=True)
class Classifying:
    bert: str = setting("google-bert/bert-base-uncased", "A model on Hugging Face, or its folder.")
    bert_layers: int = setting(4, "Layers of that model that a term goes through.", minimum=0)
    max_refreshes: int = setting(100, "Most rounds of WeSTClass's self-training.", minimum=0)

    def __post_init__(self) -> None:
        check_settings(self)


OPTIONS = {"Classifying": Classifying(), **TASK_OPTIONS}


def run(settings: Classifying, *options: Any) -> Iterator[Table]:
    from experiments.papers.cate.task import Task

    task, rows = Task(*options), []
    methods, papers = task.options.chosen(_METHODS), ("Paper's micro-F1", "Paper's macro-F1")
    task.require_labels()
    for method in methods:
        row: dict[str, Any] = {"Vectors": method}
        try:
            for stage, labels in _labels(task, method, settings).items():
                scores = task.f1_scores(labels)
                row[f"Micro-F1{stage}"], row[f"Macro-F1{stage}"] = scores.values()
        except Unavailable as reason:
            row["Note"] = f"skipped: {reason}"
        rows.append(row | task.paper_figures(published.CLASSIFICATION, method, *papers))
    notes = [
        f"The paper's figures are for {task.paper_task}.",
        "Scores are over documents in exactly one category. Pretrained is before self-training.",
    ]
    yield Table("Table 4: WeSTClass", with_last(rows, *papers, "Note"), notes)


def _labels(task: "Task", method: str, settings: Classifying) -> dict[str, list[int]]:
    if method == _OWN:
        return {"": task.outcome(task.config)["labels"]}
    if method == "CatE":
        source: Any = task.cate_key(task.config)
        make: Any = functools.partial(task.fit, task.config)
    elif method == "BERT":
        source = (settings.bert, settings.bert_layers, task.config.dimension)
        make = functools.partial(task.peers.bert, settings.bert, settings.bert_layers)
    else:
        source, make = task.peers.sizes, getattr(task.peers, method.lower())

    def compute() -> dict[str, list[int]]:
        from cate_jax import westclass

        vectors = make()
        task.announce(f"Training WeSTClass on {method}")
        config = westclass.Config(seed=task.config.seed, max_refreshes=settings.max_refreshes)
        try:
            trained = westclass.fit(task.corpus, named, vectors, config, progress=False)
        except InputError as error:  # these vectors fail; the other rows are still of use
            raise Unavailable(str(error)) from error
        stages = {"": trained.labels, ", pretrained": trained.pretrained_labels}
        return {stage: task.numbered(labels) for stage, labels in stages.items()}

    named = task.inputs.categories
    _ = task.mentions  # an absent name is the user's mistake, and no reason to skip
    key = ("WeSTClass", method, source, named, task.config.seed, settings.max_refreshes)
    return task.cache.value(key, compute)
