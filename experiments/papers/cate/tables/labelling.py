"""What each part of CatE's labels and terms is worth, beside labelling by the nearest name."""

import dataclasses
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from cate_jax.config import Config
from experiments.papers.cate.options import TASK_OPTIONS
from experiments.papers.table import Table

if TYPE_CHECKING:
    from cate_jax import Result
    from experiments.papers.cate.task import Task

OPTIONS = {
    title: Config() if isinstance(group, Config) else group for title, group in TASK_OPTIONS.items()
}
NEAREST_NAME = "nearest name"
# These rows train again.
TRAINING: dict[str, dict[str, Any]] = {
    "defaults": {},
    "another seed": {"seed": 1},
    "no category loss": {"topic_weight": 0.0},
    "no guide terms": {"guide_terms": 0},
    "random vectors": {"learning_rate": 0.0, "specificity_rate": 0.0},
    "no encoder": {"encoder": "none"},
}
# These ask the default model again, with a part turned off or, where it has no off, far changed.
LABELLING: dict[str, Any] = {
    "meaning_weight": 0.0,
    "spread_weight": 0.0,
    "spread": 0.0,
    "corpus_weight": 0.0,
    "name_word_weight": 0.0,
    "mention_weight": 0.0,
    "anchor_weight": 1.0,
    "anchor_threshold": 10.0,
    "lone_miss": 0.0,
    "anchor_power": 1.0,
    "clearly_near": 100.0,
    "related_cosine": 0.99,
    "mixture_weight": 0.0,
    "mixture_dimension": 24,
    "corpus_share": 0.0,
    "word_weight": 0.0,
    "neighbours": 4,
    "neighbour_weight": 0.0,
    "smooth_agreement": 0.5,
    "smooth_power": 0.0,
    "size_weight": 0.0,
    "first_sharpness": 1.0,
    "rounds": 2,
    "spelled_power": 1000.0,
    "classifier_penalty": 3.0,
    "confidence_scale": 1.0,
    "complete": True,
    "one_label": True,
    "pure_enough": 1.0,
    "closeness_weight": 0.0,
}
_FIRST_BYTES = 1200  # about the 256 tokens that sentence-transformers reads of a document


def run(*options: Any) -> Iterator[Table]:
    import numpy as np

    from experiments.papers.cate.mining import make_judge
    from experiments.papers.cate.task import Task

    task = Task(*options)
    chosen = task.options.chosen([NEAREST_NAME, *TRAINING, *LABELLING])
    truth = task.require_labels()
    known = truth >= 0
    default, rows, lists = task.fit(task.config), [], {}
    for name in chosen:
        task.announce(f"Row {name}")
        if name == NEAREST_NAME:
            rows.append({"Row": name, "Macro-F1": _nearest_name(task, default)})
            continue
        changes = TRAINING[name] if name in TRAINING else {name: LABELLING[name]}
        config = dataclasses.replace(task.config, **changes)
        if name in TRAINING:
            result = task.fit(config) if changes else default
        else:
            result = dataclasses.replace(default, config=config).remine()
        lists[name], numbers = list(result.topics.values()), task.numbered(result.documents.nearest)
        scope, shares = result.documents.in_scope, result.documents.probabilities
        shares = shares / (shares.sum(1, keepdims=True) + 1e-37)
        rows.append(
            {
                "Row": name,
                "Set to": ", ".join(f"{key}={value}" for key, value in changes.items()),
                "Macro-F1": task.f1_scores(numbers)["macro_f1"],
                "Scope error": float(abs(scope - known).mean()),
                "Log loss": -float(np.log(shares[known, truth[known]] + 1e-37).mean()),
            }
        )
    judge = make_judge(task, lists.values())
    notes = [
        "Scope error is the mean gap between in_scope and whether a document has a category.",
        "A difference no larger than that of another seed says little.",
    ]
    scored = [
        row | (judge(lists[row["Row"]]).scores if row["Row"] in lists else {}) for row in rows
    ]
    yield Table("Labelling: one part changed", scored, notes)


def _nearest_name(task: "Task", result: "Result") -> float | None:
    """Label each document's opening by the name of the highest cosine, with the same encoder."""
    reader = result.space.meaning.reader if result.space.meaning else None
    if reader is None:
        return None
    known = task.require_labels() >= 0
    texts = [
        text[:_FIRST_BYTES] * bool(is_known)
        for text, is_known in zip(task.texts, known, strict=True)
    ]
    nearest = (reader.documents(texts) @ reader.queries(task.names).T).argmax(1)
    return task.f1_scores(nearest)["macro_f1"]
