"""Execute the notebooks as they are stored, and on a user's own file."""

import json
import os
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


@pytest.fixture
def execute(tmp_path, monkeypatch):
    """Run a notebook in an empty folder, and return what its cells showed."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)

    def run(name, **settings):
        notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", 4)
        for cell in notebook.cells:
            if "parameters" in cell.metadata.get("tags", ()):
                cell.source += "".join(f"\n{key} = {value!r}" for key, value in settings.items())
        NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
        return json.dumps([cell.get("outputs") for cell in notebook.cells])

    return run


def test_every_notebook_is_run_here_and_stored_without_outputs():
    assert [path.stem for path in NOTEBOOKS] == ["pure_functions", "quick_start", "short_texts"]
    for path in NOTEBOOKS:
        assert not any(cell.get("outputs") for cell in nbformat.read(path, 4).cells)


def test_quick_start(execute, tmp_path):
    shown = execute("quick_start")
    assert "<table>" in shown and "image/png" in shown and "teachers" in shown
    assert "['education']" in shown and b"Topics by" in (tmp_path / "report.html").read_bytes()


def test_quick_start_on_a_file(execute, tmp_path, themed):
    rows = (f"{text},{theme}" for text, theme in zip(themed.texts, themed.themes, strict=True))
    (tmp_path / "mine.csv").write_text("\n".join(["body,spooled", *rows]))
    columns = {"TEXT_COLUMN": "body", "GROUP_COLUMN": "spooled"}
    execute("quick_start", FILE="mine.csv", NAMES="football, cooking", **columns)
    assert b"<bdi>sailing</bdi>" in (tmp_path / "report.html").read_bytes()


def test_short_texts(execute, tmp_path):
    shown = execute("short_texts")
    assert "SeaNMF: 12 topics" in shown and "image/png" in shown
    assert (tmp_path / "report.html").is_file()


def test_pure_functions(execute):
    shown = execute("pure_functions")
    losses = [tuple(map(float, pair)) for pair in re.findall(r"loss ([\d.]+) to ([\d.]+)", shown)]
    assert len(set(losses)) == 2 and all(last < 0.9 * first for first, last in losses)
    assert re.search(r"schools: [^\\]*(student|teach|classroom)", shown)
