"""Stack Overflow titles (CC BY-SA) under 20 tags, from Kaggle by way of Xu et al. (2015)."""

from experiments.datasets.download import Archive, data_folder, prepared
from experiments.datasets.short_texts import documents, source_lines
from topic_core import Documents

_COMMIT = "jacoxu/StackOverflow/7c207f51e649fff9e4736610b9d44431bb7ccf00"
_FOLDER = f"https://raw.githubusercontent.com/{_COMMIT}/rawText"
FILES = (
    Archive(f"{_FOLDER}/title_StackOverflow.txt", "1751b04d180f6a85ed334a9a696bddbb045e2df1"),
    Archive(f"{_FOLDER}/label_StackOverflow.txt", "76b04428d12cf219e92c1214362da30eb834d04f"),
)
_TAGS = """wordpress oracle svn apache excel matlab visual-studio cocoa osx bash spring hibernate
    scala sharepoint ajax qt drupal linq haskell magento"""


def load(data_dir: str) -> Documents:
    """Return each title, with its tag as `label`."""
    folder = data_folder("stackoverflow", data_dir)
    if ready := prepared(folder, ["label"]):
        return ready
    (titles, numbers), source = source_lines(FILES, folder, "utf-8")
    tags = {str(number): tag for number, tag in enumerate(_TAGS.split(), start=1)}
    return documents(titles, {"label": [tags.get(n.strip(), "") for n in numbers]}, source)
