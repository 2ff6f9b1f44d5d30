"""CatE with each of our departures from the paper undone, one at a time."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from cate_jax.config import PAPER_SETTINGS, Config
from experiments.papers.cate.options import TASK_OPTIONS
from experiments.papers.table import Table, with_last
from topic_core import InputError, check_settings, setting

# Step sizes mean something only with their optimiser, and the shortlist only to Eq. 12.
_PARTS_OF = {"optimiser": ("learning_rate", "specificity_rate")}
_NEEDS = {"shortlist": ("selection",)}


@dataclasses.dataclass(frozen=True)
class Pairs:
    pairs: str = setting("", "Also score kappa on this file of word pairs, or on 'bless'.")

    def __post_init__(self) -> None:
        check_settings(self)


OPTIONS = {"Pairs": Pairs(), **TASK_OPTIONS}


def variants(config: Config) -> dict[str, dict[str, Any]]:
    """Return each row's changes to `config`. They follow `PAPER_SETTINGS`."""
    differing = {k: v for k, v in PAPER_SETTINGS.items() if getattr(config, k) != v}
    parts = {part for whole, member in _PARTS_OF.items() if whole in differing for part in member}
    rows: dict[str, dict[str, Any]] = {"defaults": {}, "another seed": {"seed": config.seed ^ 1}}
    for name in (name for name in differing if name not in parts):
        together = (name, *_PARTS_OF.get(name, ()), *_NEEDS.get(name, ()))
        rows[name] = {member: differing[member] for member in together if member in differing}
    return rows | {"paper": differing}


def run(given: Pairs, *options: Any) -> Iterator[Table]:
    from experiments.datasets.bless import load_pairs
    from experiments.papers.cate.mining import make_judge
    from experiments.papers.cate.task import Task

    task = Task(*options)
    changes = variants(task.config)
    chosen = task.options.chosen(changes)
    pairs = load_pairs(given.pairs, task.run.data_dir) if given.pairs else []
    words = sorted({word for pair in pairs for word in pair})
    _ = task.truth, task.mentions  # wrong labels or names are to fail before the long work
    outcomes, failures = {}, {}
    for name in chosen:
        task.announce(f"Row {name}")
        try:
            outcomes[name] = task.outcome(dataclasses.replace(task.config, **changes[name]), words)
        except InputError as error:
            if not changes[name]:
                raise
            failures[name] = f"failed: {error}"

    judge, rows = make_judge(task, (outcome["topics"] for outcome in outcomes.values())), []
    for name in chosen:
        flags = ", ".join(f"{key}={value}" for key, value in changes[name].items())
        row: dict[str, Any] = {"Row": name, "Set to": "all of these" if name == "paper" else flags}
        if name in failures:
            rows.append(row | {"Note": failures[name]})
            continue
        row |= judge(outcomes[name]["topics"]).scores
        if task.truth is not None:
            row["Macro-F1"] = task.f1_scores(outcomes[name]["labels"])["macro_f1"]
        if pairs:
            row["Entailment"] = _direction(pairs, outcomes[name]["kappa"])
        rows.append(row)
    notes = ["A difference no larger than that of another seed says little."]
    yield Table("Ablation: one setting at the paper's value", with_last(rows, "Note"), notes)


def _direction(pairs: Sequence[tuple[str, str]], kappa: dict[str, float]) -> float | None:
    right = [kappa[a] > kappa[b] for a, b in pairs if a in kappa and b in kappa]
    return sum(right) / len(right) if right else None
