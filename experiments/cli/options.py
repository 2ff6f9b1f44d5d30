"""The settings that belong to a command and not to a model."""

import dataclasses

from experiments.cli.jobs import JOBS
from experiments.datasets import DATASETS
from topic_core.errors import InputError
from topic_core.paths import user_path
from topic_core.settings import check_settings, setting


@dataclasses.dataclass(frozen=True)
class FileOptions:
    """Where the documents come from and where the results go."""

    corpus: str = setting(
        "", "Text file (a document a line), CSV, TSV, JSON Lines, Parquet, Excel or a folder."
    )
    text_column: str = setting("", "Column that holds the text, where it is not named 'text'.")
    label_column: str = setting("", "Column of known labels to score against. No model sees it.")
    label_values: str = setting(
        "",
        "Which labels count as each category, as in 'britain: uk, oil: crude | nat-gas', or a file "
        "with one a line. Labels equal to a name need none.",
    )
    checked_column: str = setting(
        "", "Column of verdicts: categories joined by |, 'none', or empty if unchecked."
    )
    checked: str = setting(
        "", "File of such verdicts, with the columns 'row' or 'id', and 'categories'."
    )
    checked_at_random: bool = setting(
        False,
        "The checked rows are a random sample, so counts get intervals. "
        "Those of to_check.csv need no flag.",
    )
    id_column: str = setting("", "Column to copy into documents.csv as 'id'.")
    group_column: str = setting("", "Column, such as a year, by which the report splits topics.")
    encoding: str = setting("", "Encoding of the corpus; detected unless given.")
    output: str = setting("", "Folder for the results; results/<config> unless given.")
    progress: bool = setting(True, "Show progress on stderr.")

    def __post_init__(self) -> None:
        check_settings(self)
        user_path(self.output)
        if self.checked and self.checked_column:
            raise InputError("Give --checked or --checked_column, not both.")
        if self.checked_at_random and not (self.checked or self.checked_column):
            raise InputError("--checked_at_random needs --checked or --checked_column.")


@dataclasses.dataclass(frozen=True)
class RunOptions:
    """The model, its category names and any built-in data set."""

    model: str = setting("cate", "Which model to fit.", choices=JOBS)
    paper: bool = setting(False, "Start from the algorithm as its paper writes it.")
    checkpoints: bool = setting(True, "Keep checkpoints, from which a killed run goes on.")
    categories: str = setting(
        "", "Names, as in 'japan, britain: london | pound sterling', or a file with one a line."
    )
    authors_categories: str = setting(
        "", "File of names in the CatE authors' format, where spaces separate seeds."
    )
    dataset: str = setting(
        "", "A known corpus, in place of --corpus.", choices=("", *DATASETS, "nyt", "yelp")
    )
    data_dir: str = setting("", "Folder that holds a data set, or that it is downloaded to.")

    def __post_init__(self) -> None:
        check_settings(self)
