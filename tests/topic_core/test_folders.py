import json
from pathlib import Path

import numpy as np
import pytest

from topic_core import InputError, build_corpus, load_model, save_model
from topic_core.staging import staged_folder


def write(folder, purpose="test", **files):
    with staged_folder(folder, purpose) as stage:
        for name, text in files.items():
            (stage / name).write_text(text)


def contents(folder):
    return {p.name: p.read_text() for p in folder.iterdir() if not p.name.startswith(".written")}


def test_our_files_are_replaced_and_others_are_left(tmp_path):
    write(tmp_path, a="1", b="1")
    (tmp_path / "notes").write_text("mine")
    write(tmp_path, "other", c="1")
    write(tmp_path, a="2")
    assert contents(tmp_path) == {"a": "2", "c": "1", "notes": "mine"}
    with pytest.raises(InputError, match="not written by this command"):
        write(tmp_path, a="3", notes="3")
    assert contents(tmp_path) == {"a": "2", "c": "1", "notes": "mine"}


@pytest.mark.parametrize("failing_move", range(4))
def test_an_interruption_at_any_move_leaves_the_old_files(tmp_path, monkeypatch, failing_move):
    write(tmp_path, a="1", b="1")
    rename, calls = Path.rename, iter(range(99))

    def flaky(source, target):
        if next(calls) == failing_move:
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", flaky)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, a="2", b="2")
    assert contents(tmp_path) == {"a": "1", "b": "1"}


def test_a_ledger_cannot_reach_outside_its_folder(tmp_path):
    (tmp_path / "precious").write_text("mine")
    write(tmp_path / "out", a="1")
    (tmp_path / "out/.written-test.json").write_text('["../precious"]')
    write(tmp_path / "out", b="1")
    assert (tmp_path / "precious").read_text() == "mine"


@pytest.fixture
def saved(tmp_path, themed):
    arrays = {"table": np.arange(6, dtype=np.float32).reshape(2, 3), "none": np.zeros((0, 2))}
    vocabulary = build_corpus(themed.texts).vocabulary
    save_model(tmp_path / "model", "test", arrays, vocabulary, {"name": "café"})
    return tmp_path / "model", arrays, vocabulary


def test_a_model_comes_back_whole(saved):
    folder, arrays, vocabulary = saved
    model = load_model(folder, "test")
    np.testing.assert_equal(model.arrays, arrays)
    assert model.vocabulary.to_json() == vocabulary.to_json()
    assert model.details == {"name": "café"}


def test_a_wrong_newer_or_damaged_model_is_refused(saved):
    folder = saved[0]
    with pytest.raises(InputError, match="holds a test model"):
        load_model(folder, "cate")
    with pytest.raises(InputError, match=r"not a saved model.*Use"):
        load_model(folder.parent, "test")
    for file in (folder / "arrays").rglob("d/*"):
        file.write_bytes(file.read_bytes()[:10])
    with pytest.raises(InputError, match="damaged"):
        load_model(folder, "test")
    header = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(header | {"format_version": 99}))
    with pytest.raises(InputError, match="format 99"):
        load_model(folder, "test")


def test_a_subfolder_that_was_written_again_leaves_nothing_stale(tmp_path):
    with staged_folder(tmp_path, "results") as stage:
        write(stage / "model", "model", first="1")
    write(tmp_path / "model", "model", second="2")
    with staged_folder(tmp_path, "results") as stage:
        write(stage / "model", "model", third="3")
    assert contents(tmp_path / "model") == {"third": "3"}
