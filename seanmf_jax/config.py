"""The settings of SeaNMF and of its refinement."""

import dataclasses
import math
import numbers
from typing import Any

from topic_core import limits
from topic_core.errors import InputError
from topic_core.labelling.settings import ListSettings
from topic_core.settings import check_settings, setting
from topic_core.text.settings import TextSettings

# Joining phrases takes co-occurrences away from texts that have few to begin with.
TEXT_SETTINGS = TextSettings(min_count=1, min_documents=0, phrases=False)


@dataclasses.dataclass(frozen=True)
class Config(ListSettings):
    """Settings for `fit`. `Config.paper(refine=True)` gives DML-SeaNMF as the paper writes it."""

    num_topics: int | str = setting(20, "Number of topics, named ones included, or 'auto'.")
    min_topics: int = setting(3, "Fewest topics that 'auto' tries.", minimum=2)
    max_topics: int = setting(
        48, "Most topics that 'auto' tries.", minimum=2, maximum=limits.TOPICS.most
    )
    num_terms: int = setting(10, "Terms to list for each topic.", minimum=1, maximum=1000)
    seed: int = setting(0, "Seed of all random choices.", minimum=0, maximum=2**31 - 1)
    devices: int = setting(0, "Devices to split the documents over; 0 is all.", minimum=0)

    alpha: float | None = setting(
        None, "Weight of term co-occurrence; 0 is plain NMF. By default it is fitted to the corpus."
    )
    weighting: str = setting(
        "tfidf", "Unit-length tf-idf documents, or the paper's counts.", choices=("tfidf", "counts")
    )
    window: int = setting(
        20, "Longer documents co-occur in runs of this many terms; 0 leaves them whole.", minimum=0
    )
    sample_tokens: int = setting(
        10_000_000, "Learn from a random sample of at most so many words; 0 uses all.", minimum=0
    )
    keep_rare_terms: bool = setting(
        False, "Keep terms that are in under 3 documents, even in a large corpus."
    )
    keep_stop_words: bool = setting(False, "Keep stop words and numbers as terms.")
    sparsity: float = setting(0.0, "L1 penalty on the topics' term weights; try 0.01.", minimum=0)

    start: str = setting(
        "nndsvd", "The first start; later ones are random.", choices=("nndsvd", "random")
    )
    restarts: int = setting(1, "Starts to solve from; the lowest loss wins.", minimum=1)
    max_iterations: int = setting(150, "Most iterations of the solver.", minimum=1, maximum=10**6)
    tolerance: float = setting(1e-5, "Relative change at which the solver stops.", minimum=0)

    vote_rounds: int = setting(
        30, "Rounds of term votes that label documents; 0 uses least squares.", minimum=0
    )
    ranking: str = setting(
        "coherent",
        "List the terms that are heavy, frequent and found together, or just the heaviest.",
        choices=("coherent", "weight"),
    )

    refine: bool = setting(False, "Refine the topics by metric learning: DML-SeaNMF.")
    rule: str = setting(
        "held_out",
        "Keep a round if it wins on held-out documents, or if the paper's PMI does not drop.",
        choices=("held_out", "paper"),
    )
    rounds: int = setting(5, "Most rounds of refinement.", minimum=1)
    slack: float = setting(
        0.005, "NPMI or diversity that a held-out refinement may give up.", minimum=0
    )
    metric: str = setting(
        "auto", "Form of L; 'auto' is full where that fits.", choices=("auto", "full", "diagonal")
    )
    metric_memory: float = setting(2.0, "Gigabytes that a full L may need.", minimum=0)
    shuffle_labels: bool = setting(False, "Learn the metric from shuffled labels, as a control.")

    def __post_init__(self) -> None:
        check_settings(self)
        if self.num_topics != "auto" and not (
            isinstance(self.num_topics, numbers.Integral) and int(self.num_topics) >= 1
        ):
            raise InputError(
                f"num_topics must be a whole number from 1 up, or 'auto', not {self.num_topics!r}."
            )
        if self.num_topics != "auto":
            limits.TOPICS.check(int(self.num_topics), "The model")
        if self.alpha is not None and not (
            isinstance(self.alpha, numbers.Real) and 0 <= self.alpha < math.inf
        ):
            raise InputError(f"alpha must be a number from 0 up, not {self.alpha!r}.")
        if self.min_topics > self.max_topics:
            raise InputError(
                f"min_topics ({self.min_topics}) is above max_topics ({self.max_topics})."
            )

    @classmethod
    def paper(cls, **changes: Any) -> "Config":
        """Return the algorithm as the paper writes it, with any `changes`."""
        return cls(**PAPER_SETTINGS | changes)


PAPER_SETTINGS: dict[str, Any] = {
    "num_topics": 50,
    "alpha": 0.1,
    "weighting": "counts",
    "window": 0,
    "keep_rare_terms": True,
    "start": "random",
    "vote_rounds": 0,
    "ranking": "weight",
    "rule": "paper",
    "rounds": 10,
}
