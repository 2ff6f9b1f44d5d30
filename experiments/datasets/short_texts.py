"""What the DML-SeaNMF paper's three data sets share: plain files in a git repository."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from experiments.datasets.download import Archive, obtain
from topic_core import Documents, InputError
from topic_core.reading.files import read_text, split_lines


def source_lines(
    files: Sequence[Archive], folder: Path, encoding: str
) -> tuple[list[list[str]], dict[str, Any]]:
    """Return each file's lines, and where they came from. A user's copy may be in any encoding."""
    obtained = [obtain(file, folder) for file in files]
    lines = [split_lines(read_text(path, encoding if ours else None)[0]) for path, ours in obtained]
    return lines, {"path": str(folder), "verified": all(ours for _, ours in obtained)}


def documents(
    texts: Sequence[str], columns: Mapping[str, Sequence[str]], source: dict[str, Any]
) -> Documents:
    """Keep the source's order, as the paper's samples are its first rows. Drop empty texts."""
    rows = [row for row, text in enumerate(texts) if text.strip()]
    aligned = rows and all(len(cells) == len(texts) for cells in columns.values())
    if not (aligned and all(cells[row] for cells in columns.values() for row in rows)):
        raise InputError(
            f"The files in {source['path']} do not give each text a label, as the data set's own "
            "do. Delete them and run again."
        )
    kept = {name: [cells[row] for row in rows] for name, cells in columns.items()}
    return Documents([" ".join(texts[row].split()) for row in rows], kept, source)
