"""Reuters-21578, Distribution 1.0: newswire of 1987, labelled by Reuters and Carnegie Group."""

import html
import re

from experiments.datasets.download import Archive, data_folder, prepared, source_files
from topic_core import Documents

ARCHIVE = Archive(
    "https://kdd.ics.uci.edu/databases/reuters21578/reuters21578.tar.gz",
    sha256="3bae43c9b14e387f76a61b6d82bf98a4fb5d3ef99ef7e7075ff2ccbcf59f9d30",
)
FILES = 22
_COLUMNS = ("topics", "places")
_SIGN_OFF = re.compile(r"\s*\breuter[\s.]*$", re.IGNORECASE)


def load(data_dir: str) -> Documents:
    """Return the title and body of each story that has a body, with its `topics` and `places`.

    Several labels are joined by `|`.
    """
    folder = data_folder("reuters21578", data_dir)
    if ready := prepared(folder, _COLUMNS):
        return ready
    files, source = source_files(ARCHIVE, folder, lambda name: name.match("reut2-*.sgm"), FILES)
    stories = [
        story
        for _, content in files
        for story in content.decode("latin-1").split("</REUTERS>")
        if "<BODY>" in story
    ]
    columns = {name: [_labels(story, name.upper()) for story in stories] for name in _COLUMNS}
    return Documents(list(map(_text, stories)), columns, source)


def _element(story: str, tag: str) -> str:
    return story.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def _labels(story: str, tag: str) -> str:
    return "|".join(dict.fromkeys(re.findall("<D>(.*?)</D>", _element(story, tag))))


def _text(story: str) -> str:
    text = html.unescape(f"{_element(story, 'TITLE')} {_element(story, 'BODY')}")
    return _SIGN_OFF.sub("", " ".join(text.split()))
