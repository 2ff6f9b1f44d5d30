"""The flags of the paper's tables."""

import dataclasses

from topic_core import check_settings, setting

# Each data set, as the paper names it.
NAMES = {"tagmynews": "TagNews", "trec": "Question 2002", "stackoverflow": "StackOverflow"}


@dataclasses.dataclass(frozen=True)
class Options:
    dataset: str = setting(
        "", "One data set; all of the table's unless given.", choices=("", *NAMES)
    )
    data_dir: str = setting("", "Folder that holds the data sets, or that they are downloaded to.")
    documents: int = setting(
        0, "First rows to learn from, in place of the paper's number.", minimum=0
    )
    topics: int = setting(50, "Number of topics.", minimum=2)
    alpha: float = setting(0.1, "Weight of co-occurrence; the paper gives none.", minimum=0)
    rounds: int = setting(3, "Most rounds of refinement; the paper needed 2 or 3.", minimum=1)
    seeds: int = setting(3, "Runs of each method.", minimum=1)
    cache_dir: str = setting("", "Folder in which the tables share their runs.")
    progress: bool = setting(True, "Name each run on stderr.")

    def __post_init__(self) -> None:
        check_settings(self)


OPTIONS = {"Experiment": Options()}
