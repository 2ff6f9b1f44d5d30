"""The flags of the CatE paper's tables."""

import copy
import dataclasses
from collections.abc import Iterable
from typing import Any

from cate_jax.config import Config
from experiments.cli.options import FileOptions, RunOptions
from experiments.papers.cate.published import TASKS
from topic_core import InputError, TextSettings, check_settings, setting

_ONLY_FOR_RUNS = (
    "id_column",
    "group_column",
    "output",
    "model",
    "paper",
    "checked",
    "checked_column",
    "checked_at_random",
)

InputOptions: Any = dataclasses.make_dataclass(
    "InputOptions",
    [
        (field.name, field.type, copy.copy(field))
        for group in (FileOptions, RunOptions)
        for field in dataclasses.fields(group)
        if field.name not in _ONLY_FOR_RUNS
    ],
    frozen=True,
)


@dataclasses.dataclass(frozen=True)
class Comparison:
    """What every table of the paper can be told."""

    paper_task: str = setting(
        "",
        "Whose figures to show beside ours; the most like the data set unless given.",
        choices=("", *TASKS),
    )
    methods: str = setting("", "Rows to compute, with commas between; all unless given.")
    cache_dir: str = setting("", "Folder that keeps each fit for later tables and reruns.")
    peer_epochs: int = setting(10, "Passes of Word2Vec, fastText and GloVe.", minimum=1)
    sweeps: int = setting(300, "Gibbs sweeps of LDA and Seeded LDA.", minimum=1)

    def __post_init__(self) -> None:
        check_settings(self)

    def chosen(self, methods: Iterable[str]) -> list[str]:
        """Return those of a table's rows that were asked for."""
        known = {_row_key(method): method for method in methods}
        asked = [typed for typed in self.methods.split(",") if typed.strip()]
        for typed in asked:
            if _row_key(typed) not in known:
                raise InputError(
                    f"This table has no row {typed!r}. Choose from: {', '.join(known.values())}."
                )
        return [name for key, name in known.items() if not asked or key in map(_row_key, asked)]


@dataclasses.dataclass(frozen=True)
class Judging:
    """How lists of terms are made and judged."""

    judgements: str = setting(
        "", "File with a term a row and a column a judge, who gives its category or 'none'."
    )
    topic_multiples: str = setting(
        "2,5", "Numbers of topics that baselines try, as multiples of the number of categories."
    )

    def __post_init__(self) -> None:
        check_settings(self)
        if not all(m.strip().isdecimal() and int(m) for m in self.topic_multiples.split(",")):
            raise InputError(
                f"topic_multiples must be whole numbers, as in 2,5, not {self.topic_multiples!r}."
            )

    @property
    def multiples(self) -> list[int]:
        return sorted(set(map(int, self.topic_multiples.split(","))))


# The arguments of `Task`.
TASK_OPTIONS = {
    "Input": InputOptions(),
    "Comparison": Comparison(),
    "Text": TextSettings(),
    "Settings of CatE; the baselines share its dimension, window, negatives and seed": Config(
        encoder="none"  # they learn from the corpus alone
    ),
}


def _row_key(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
