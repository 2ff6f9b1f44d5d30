"""The Large Movie Review Dataset, version 1.0 (Maas et al., ACL 2011)."""

from pathlib import PurePosixPath

from experiments.datasets.download import Archive, data_folder, prepared, source_files
from topic_core import Documents

ARCHIVE = Archive(
    "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
    sha256="c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe",
)
FILES = 50_000


def load(data_dir: str) -> Documents:
    """Return the labelled reviews of both splits. `sentiment` is `pos` or `neg`."""
    folder = data_folder("imdb", data_dir)
    if ready := prepared(folder, ["sentiment"]):
        return ready
    files, source = source_files(ARCHIVE, folder, _is_review, FILES)
    reviews = (content.decode(errors="replace") for _, content in files)
    texts = [" ".join(review.replace("<br />", " ").split()) for review in reviews]
    return Documents(texts, {"sentiment": [name.parent.name for name, _ in files]}, source)


def _is_review(name: PurePosixPath) -> bool:
    return name.parent.name in ("pos", "neg") and name.match("[0-9]*_*.txt")
