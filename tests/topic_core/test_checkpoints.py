import errno
from pathlib import Path

import numpy as np
import pytest

from topic_core.arrays.shapes import bucket
from topic_core.storage import checkpoints
from topic_core.storage.checkpoints import Checkpoints, remove_checkpoints

LIKE = {"table": np.zeros((2, 3), np.float32), "nothing": np.zeros(0), "step": np.int32(0)}


def state(step):
    return LIKE | {"table": np.full((2, 3), step, np.float32), "step": np.int32(step)}


def restored(folder, *inputs):
    with Checkpoints(folder, *inputs) as own:
        return own.restore(LIKE)


def test_the_last_state_comes_back_for_the_same_inputs_alone(tmp_path):
    with Checkpoints(tmp_path, np.arange(3), "a") as own:
        own.save(state(1))
        own.save(state(2))
    np.testing.assert_equal(restored(tmp_path, np.arange(3), "a"), state(2))
    assert len(list(tmp_path.glob("*/[0-9]*"))) == 1
    assert restored(tmp_path, np.arange(3), "b") is None
    assert restored(tmp_path, np.array([0, 1, 3]), "a") is None


def test_a_full_disk_keeps_the_last_checkpoint_and_the_run(tmp_path, monkeypatch):
    def fail(folder, _):
        folder.with_suffix(".tmp").mkdir(parents=True)
        raise OSError(errno.ENOSPC, "No space left on device")

    with Checkpoints(tmp_path) as own:
        own.save(state(1))
    monkeypatch.setattr(checkpoints, "write_arrays", fail)
    with pytest.warns(UserWarning, match="No space"), Checkpoints(tmp_path) as own:
        own.save(state(2))
    np.testing.assert_equal(restored(tmp_path), state(1))
    assert not list(tmp_path.rglob("*.tmp"))


@pytest.mark.parametrize("damage", [lambda data: data[:-2], lambda data: data[:-2] + b"AA"])
def test_a_checkpoint_with_any_file_damaged_is_not_used(tmp_path, damage):
    with Checkpoints(tmp_path) as own:
        own.save(state(1))
    files = list(filter(Path.is_file, tmp_path.glob("*/1/**/*")))
    assert len(files) > 5
    for path in files:
        whole = path.read_bytes()
        path.write_bytes(damage(whole))
        assert restored(tmp_path) is None
        path.write_bytes(whole)
    np.testing.assert_equal(restored(tmp_path), state(1))


def test_a_running_twin_and_other_files_are_left_alone(tmp_path):
    (tmp_path / "checkpoint-mine").mkdir()
    with Checkpoints(tmp_path) as first:
        first.save(state(1))
        with Checkpoints(tmp_path) as twin:
            twin.save(state(2))
        remove_checkpoints(tmp_path)
    np.testing.assert_equal(restored(tmp_path), state(1))
    remove_checkpoints(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["checkpoint-mine"]


def test_a_folder_that_a_finished_run_is_removing_costs_neither_run(tmp_path, monkeypatch):
    def vanished(*_, **__):
        raise FileNotFoundError

    with Checkpoints(tmp_path) as own:
        own.save(state(1))
    with monkeypatch.context() as patch:
        patch.setattr(checkpoints.filelock.FileLock, "acquire", vanished)
        with Checkpoints(tmp_path) as own:
            own.save(state(2))
        remove_checkpoints(tmp_path)
    np.testing.assert_equal(restored(tmp_path), state(1))


def test_buckets_are_few_and_pad_little():
    sizes = np.unique(np.geomspace(1, 2**34, 5000).astype(int))
    rounded = np.array([bucket(size) for size in sizes])
    assert (sizes <= rounded).all() and (rounded <= 1.5 * sizes).all()
    assert (rounded <= 1.07 * sizes)[sizes > 2**18].all()
    assert len(set(rounded[sizes <= 2**18])) == 36
