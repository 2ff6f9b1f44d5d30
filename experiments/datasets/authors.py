"""The New York Times and Yelp corpora of the CatE paper, as its authors packed them."""

import os
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from experiments.datasets.archives import member_names, read_members
from experiments.datasets.download import Archive, download
from topic_core import Category, Documents, InputError, read_categories, read_documents
from topic_core.paths import cache_home, user_path
from topic_core.reading.files import read_text, split_lines

_ROOT = "https://raw.githubusercontent.com/yumeng5/CatE/d17640eeb0efd1eb881563f23df5bd3f8e8c81af"
ARCHIVES = {
    "nyt": Archive(
        f"{_ROOT}/datasets/nyt/nyt_data.zip", "e0264cd9a9f16d38267865f284e96f5a9e4dd14c"
    ),
    "yelp": Archive(
        f"{_ROOT}/datasets/yelp/yelp_data.zip", "08495240145f14fd7cef6e30f04be22eb4ec45bf"
    ),
}
_TEXT, _LABELS = "phrase_text.txt", "label.txt"


class Task(NamedTuple):
    documents: Documents  # with a `label` column where the labels could be read
    categories: tuple[Category, ...]


def load_task(dataset: str, names_file: str, data_dir: str = "") -> Task:
    """Read a task from whatever the folder holds, zipped or not, or else download it there."""
    if not names_file:
        raise InputError(f"Name one of the {dataset} data set's files in --authors_categories.")
    archive = ARCHIVES[dataset]
    folder = user_path(data_dir) if data_dir else cache_home() / "data"
    loose = _find([path.relative_to(folder) for path in folder.rglob("*.txt")], names_file)
    if loose:
        return _read({n: folder / p for n, p in loose.items()}, names_file, folder, verified=False)
    others = {other.name for other in ARCHIVES.values()} - {archive.name}
    zips = [path for path in folder.rglob("*.zip") if path.name not in others]
    for path in sorted(zips, key=lambda path: (path.name != archive.name, path)):
        if path.name == archive.name or (zipfile.is_zipfile(path) and _members(path, names_file)):
            return _read_zip(path, names_file, archive.matches(path))
    return _read_zip(download(archive, folder), names_file, verified=True)


def _find(paths: Sequence[PurePath], names_file: str) -> dict[str, PurePath]:
    """Find the task's files by name. Both data sets use the same names for text and labels, so
    those must lie beside the category names, or else be the only ones under their folder."""
    for names in sorted(path for path in paths if path.name == names_file):
        files = {names_file: names}
        for name in (_TEXT, _LABELS):
            near = [path for path in paths if path.name == name and names.parent in path.parents]
            near = [path for path in near if path.parent == names.parent] or near
            files |= {name: near[0]} if len(near) == 1 else {}
        if _TEXT in files:
            return files
    return {}


def _members(path: Path, names_file: str) -> dict[str, PurePath]:
    return _find(member_names(path), names_file)


def _read_zip(path: Path, names_file: str, verified: bool) -> Task:
    members = _members(path, names_file)
    if not members:
        raise InputError(f"{path} does not hold {_TEXT} and {names_file}.")
    with tempfile.TemporaryDirectory() as scratch:
        for member, content in read_members(path, lambda name: name in members.values()):
            Path(scratch, member.name).write_bytes(content)  # never under the archive's folders
        return _read({name: Path(scratch, name) for name in members}, names_file, path, verified)


def _read(files: dict[str, Path], names_file: str, origin: Path, verified: bool) -> Task:
    categories = read_categories(files[names_file], authors_format=True)
    documents = read_documents(files[_TEXT])
    source = documents.source | {"path": os.fspath(origin), "verified": verified}
    try:
        if _LABELS not in files:
            raise InputError(f"there is no {_LABELS}")
        lines = split_lines(read_text(files[_LABELS])[0])
        columns = {"label": _labels(lines, len(documents.texts), categories)}
    except InputError as error:
        columns, source = {}, source | {"labels": f"not scored: {error}"}
    return Task(Documents(documents.texts, columns, source), categories)


def _labels(lines: list[str], documents: int, categories: Sequence[Category]) -> list[str]:
    """Return the one column whose values are the categories, by name or by number."""
    rows = [line.split("\t") if "\t" in line else line.replace(",", " ").split() for line in lines]
    if len(rows) != documents or len(set(map(len, rows))) != 1:
        raise InputError(f"{_LABELS} does not have one row of the same shape for each document")
    names = [category.name for category in categories]
    spellings = [[name.lower() for name in names]]
    spellings += [[str(first + number) for number in range(len(names))] for first in (0, 1)]
    columns = [
        ["_".join(cell.lower().split()) for cell in cells] for cells in zip(*rows, strict=True)
    ]
    fitting = [
        (column, keys) for column in columns for keys in spellings if set(column) == set(keys)
    ]
    if len(fitting) != 1:
        raise InputError(f"{len(fitting)} columns of {_LABELS} match the categories")
    column, keys = fitting[0]
    return [names[keys.index(cell)] for cell in column]
