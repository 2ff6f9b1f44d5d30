"""News titles of 2011 in 7 sections, collected by Vitale, Ferragina and Scaiella (ECIR 2012).

The source is a third party's lower-case copy. The titles belong to their publishers.
"""

from experiments.datasets.download import Archive, data_folder, prepared
from experiments.datasets.short_texts import documents, source_lines
from topic_core import Documents

_COMMIT = "AIRobotZhang/STCKA/f89df1ef44fe7f808ba077b3e9e90c6bd29d39f8"
FILES = (
    Archive(
        f"https://raw.githubusercontent.com/{_COMMIT}/dataset/tagmynews.tsv",
        blob_id="f13af37d6e095fec07abe82ffa796d797cee7a35",
    ),
)


def load(data_dir: str) -> Documents:
    """Return each title, with its section as `label`."""
    folder = data_folder("tagmynews", data_dir)
    if ready := prepared(folder, ["label"]):
        return ready
    (lines,), source = source_lines(FILES, folder, "utf-8")
    rows = [line.split("\t") for line in lines]  # title, concepts that the copy added, section
    labels = [row[2].strip() if len(row) == 3 else "" for row in rows]
    return documents([row[0] for row in rows], {"label": labels}, source)
