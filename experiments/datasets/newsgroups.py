"""20 Newsgroups, "bydate": Usenet posts of 1993, collected by Ken Lang and Jason Rennie."""

import re
from pathlib import PurePosixPath

from experiments.datasets.download import Archive, data_folder, prepared, source_files
from topic_core import Documents

ARCHIVE = Archive(  # the copy that scikit-learn pins
    "https://ndownloader.figshare.com/files/5975967",
    sha256="8f1b2514ca22a5ade8fbb9cfa5727df95fa587f4c87b786e15c759fa66d95610",
    saved_as="20news-bydate.tar.gz",
)
FILES = 18_846
_NOT_THE_POSTERS = re.compile(
    r"^\s*[>|:]|^In article|\b(?:writes|wrote):\s*$"  # a quotation, or the line that opens one
    r"|^M[ -`]{60}$"  # uuencoded data
)
_SIGNATURE = re.compile(r"\n--[ \t]*\n(?!.*\n--[ \t]*\n).*", re.DOTALL)
_ADDRESS = re.compile(r"(?<!\S)\S+@\S+")


def load(data_dir: str) -> Documents:
    """Return each post without its header, quotations and signature. `label` is its group."""
    folder = data_folder("20newsgroups", data_dir)
    if ready := prepared(folder, ["label"]):
        return ready
    files, source = source_files(ARCHIVE, folder, _is_post, FILES)
    posts = [(name.parent.name, _own_words(content.decode("latin-1"))) for name, content in files]
    labels = [group for group, text in posts if text]
    return Documents([text for _, text in posts if text], {"label": labels}, source)


def _is_post(name: PurePosixPath) -> bool:
    return name.name.isdigit() and name.match("20news-bydate-*/*/*")


def _own_words(post: str) -> str:
    body = _SIGNATURE.sub("", post.replace("\r\n", "\n").partition("\n\n")[2])
    lines = (line for line in body.split("\n") if not _NOT_THE_POSTERS.search(line))
    return " ".join(_ADDRESS.sub("", " ".join(lines)).split())
