import contextlib
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import filelock
import pytest

from topic_core import InputError
from topic_core.storage.checksums import checksum
from topic_core.storage.output_folder import check_writable, staged_folder

ROOT = Path(__file__).parents[3]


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


def test_an_edited_ledger_cannot_claim_a_users_file(tmp_path):
    for name in ("precious", "out/notes", "elsewhere/deep"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    (tmp_path / "out/link").symlink_to(tmp_path / "elsewhere")
    names = ["../precious", str(tmp_path / "precious"), "link/deep"]
    ledger = dict.fromkeys(names, checksum(tmp_path / "precious")) | {"notes": "4:0"}
    (tmp_path / "out/.written-test.json").write_text(json.dumps(ledger))
    write(tmp_path / "out", b="1")
    assert {(tmp_path / "out" / name).read_text() for name in ledger} == {"mine"}


def test_a_file_that_the_user_has_changed_is_theirs(tmp_path):
    write(tmp_path, a="1", b="1")
    (tmp_path / "b").write_text("2")
    with pytest.raises(InputError, match="b has been changed"):
        check_writable(tmp_path, "test", ["a", "b"])
    write(tmp_path, a="3")
    assert contents(tmp_path) == {"a": "3", "b": "2"}


@pytest.mark.parametrize("target", ["nowhere", "elsewhere", "elsewhere/a"])
def test_a_link_is_neither_replaced_nor_written_through(tmp_path, target):
    write(tmp_path / "elsewhere", a="1")
    write(tmp_path / "out", a="1")
    (tmp_path / "out/a").unlink()
    (tmp_path / "out/a").symlink_to(tmp_path / target)
    with pytest.raises(InputError):
        write(tmp_path / "out", a="2")
    with pytest.raises(InputError), staged_folder(tmp_path / "out", "test") as stage:
        write(stage / "a", "inner", b="2")
    assert (tmp_path / "out/a").is_symlink() and contents(tmp_path / "elsewhere") == {"a": "1"}


def test_a_file_that_appears_during_a_run_costs_neither_it_nor_the_results(tmp_path):
    with pytest.raises(InputError, match="results are in"), staged_folder(tmp_path, "results") as s:
        (s / "a").write_text("ours")
        (tmp_path / "a").write_text("mine")
    assert (tmp_path / "a").read_text() == "mine"
    assert [path.read_text() for path in tmp_path.glob("new-*/a")] == ["ours"]


def test_two_runs_aimed_at_one_folder_do_not_mix(tmp_path):
    def run(number):
        for _ in range(5):
            write(tmp_path, **dict.fromkeys(["a", "b", f"own{number}"], str(number)))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, range(4)))
    last = contents(tmp_path)["a"]
    assert contents(tmp_path) == dict.fromkeys(["a", "b", f"own{last}"], last)


def is_locked(folder):
    try:
        with filelock.FileLock(folder / ".written.lock", timeout=0):
            return False
    except filelock.Timeout:
        return True


@pytest.mark.parametrize("fails", [False, True])
def test_scratch_folders_are_only_searched_and_removed_under_the_lock(tmp_path, monkeypatch, fails):
    """Or else one run takes another's scratch folder, half made or half gone, for a killed one."""
    locked = {"glob": [], "rmtree": []}

    def watched(call):
        def own(*args, **kwargs):
            locked[call.__name__].append(is_locked(tmp_path))
            return call(*args, **kwargs)

        return own

    monkeypatch.setattr(Path, "glob", watched(Path.glob))
    monkeypatch.setattr(shutil, "rmtree", watched(shutil.rmtree))
    with contextlib.suppress(TypeError):
        write(tmp_path, a=None if fails else "1")
    monkeypatch.undo()
    assert set(locked["glob"]) == set(locked["rmtree"]) == {True}
    assert contents(tmp_path) == ({} if fails else {"a": "1"})


KILLED = """
import os, sys
from pathlib import Path
from topic_core.storage.output_folder import staged_folder

steps = iter(range(99))
sys.addaudithook(lambda e, _: e == "os.rename" and next(steps) == int(sys.argv[2]) and os._exit(9))
with staged_folder(Path(sys.argv[1]), "test") as stage:
    for name in "ac":
        (stage / name).write_text("2")
"""


@pytest.mark.parametrize("step", range(6))
def test_the_next_run_clears_up_after_a_kill_at_any_step(tmp_path, step):
    write(tmp_path, a="1", b="1")
    killed = subprocess.run([sys.executable, "-c", KILLED, tmp_path, str(step)], cwd=ROOT)
    assert killed.returncode == 9 and any(tmp_path.glob(".staging-*"))
    check_writable(tmp_path, "test", "abc")
    assert contents(tmp_path) == ({"a": "2", "c": "2"} if step else {"a": "1", "b": "1"})
    write(tmp_path, d="3")
    assert contents(tmp_path) == {"d": "3"}


def test_a_subfolder_that_was_written_again_leaves_nothing_stale(tmp_path):
    with staged_folder(tmp_path, "results") as stage:
        write(stage / "model", "model", first="1")
    write(tmp_path / "model", "model", second="2")
    with staged_folder(tmp_path, "results") as stage:
        write(stage / "model", "model", third="3")
    assert contents(tmp_path / "model") == {"third": "3"}
