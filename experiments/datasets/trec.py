"""Questions, labelled with the type of their answer by Xin Li and Dan Roth (COLING 2002).

The source is a third party's copy. The DML-SeaNMF paper calls it Question 2002.
"""

from experiments.datasets.download import Archive, data_folder, prepared
from experiments.datasets.short_texts import documents, source_lines
from topic_core import Documents

_COMMIT = "brmson/question-classification/567a0e62a2ec8683f5b3d4b174284330e2f207fb"
_FOLDER = f"https://raw.githubusercontent.com/{_COMMIT}/data"
FILES = (
    Archive(f"{_FOLDER}/train_5500.label", blob_id="861770dabadd4e060a11e4676b26492d1333391c"),
    Archive(f"{_FOLDER}/TREC_10.label", blob_id="054589e9cc2da95d5bb4f0f65c5ab3ca69eb1c7c"),
)


def load(data_dir: str) -> Documents:
    """Return the training and then the test questions, with their `label` and `fine_label`."""
    folder = data_folder("trec", data_dir)
    if ready := prepared(folder, ["label", "fine_label"]):
        return ready
    (training, test), source = source_lines(FILES, folder, "latin-1")
    rows = [line.partition(" ") for line in training + test]  # "NUM:dist How far is it ?"
    fine = [row[0] if ":" in row[0] else "" for row in rows]
    columns = {"label": [label.partition(":")[0] for label in fine], "fine_label": fine}
    return documents([row[2] for row in rows], columns, source)
