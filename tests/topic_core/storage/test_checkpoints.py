import contextlib
from pathlib import Path

import numpy as np
import pytest

from topic_core.storage import checkpoint_folder, checkpoints
from topic_core.storage.checkpoint_folder import CheckpointFolder, remove_checkpoints
from topic_core.storage.checkpoints import Checkpoints


def state(step):
    table = np.full((2, 3), step, np.float32)
    return {
        "table": table,
        "nothing": np.zeros(0),
        "wide": np.array(2**40),
        "more": [step, None, "a"],
    }


def opened(folder, *inputs):
    return contextlib.closing(CheckpointFolder(folder, *inputs))


def restored(folder, *inputs):
    with opened(folder, *inputs) as store:
        return store.read()


def test_the_last_state_comes_back_for_the_same_inputs_alone(tmp_path):
    with opened(tmp_path, np.arange(3), "a") as store:
        store.write(state(1))
        store.write(state(2))
    np.testing.assert_equal(restored(tmp_path, np.arange(3), "a"), state(2))
    assert len(list(tmp_path.glob("*/[0-9]*"))) == 1
    assert (
        restored(tmp_path, np.arange(3), "b") == restored(tmp_path, np.array([0, 1, 3]), "a") == {}
    )


def test_a_state_is_saved_as_it_was_when_training_goes_on_in_its_memory(tmp_path):
    table = np.ones(2**22)
    with opened(tmp_path) as store:
        store.write({"table": table})
        table[:] = 2
    assert (restored(tmp_path)["table"] == 1).all()


def test_a_full_disk_keeps_the_last_checkpoint_and_the_run(tmp_path):
    resource = pytest.importorskip("resource")
    with opened(tmp_path) as store:
        store.write(state(1))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**24, limits[1]))
        with pytest.warns(UserWarning, match="Could not write"), opened(tmp_path) as store:
            for _ in range(3):
                store.write({"large": np.random.default_rng(0).random(2**22)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    np.testing.assert_equal(restored(tmp_path), state(1))
    assert len(list(tmp_path.glob("*/[0-9]*"))) == 1


@pytest.mark.parametrize("damage", [lambda data: data[:-2], lambda data: data[:-2] + b"AA"])
def test_damage_to_any_file_never_gives_a_wrong_state(tmp_path, damage):
    whole = state(1) | {"large": np.arange(2**12)}
    with opened(tmp_path) as store:
        store.write(whole)
    refused = 0
    for path in list(filter(Path.is_file, tmp_path.glob("*/1/**/*"))):
        data = path.read_bytes()
        path.write_bytes(damage(data))
        read = restored(tmp_path)
        np.testing.assert_equal(read or whole, whole)
        refused += not read
        path.write_bytes(data)
    assert refused >= 3
    np.testing.assert_equal(restored(tmp_path), whole)


def test_a_running_twin_and_other_files_are_left_alone(tmp_path):
    (tmp_path / "checkpoint-mine").mkdir()
    with opened(tmp_path) as first:
        first.write(state(1))
        with opened(tmp_path) as twin:
            twin.write(state(2))
        remove_checkpoints(tmp_path)
    np.testing.assert_equal(restored(tmp_path), state(1))
    remove_checkpoints(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["checkpoint-mine"]


def test_a_folder_that_a_finished_run_is_removing_costs_neither_run(tmp_path, monkeypatch):
    def vanished(*_, **__):
        raise FileNotFoundError

    with opened(tmp_path) as store:
        store.write(state(1))
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint_folder.filelock.FileLock, "acquire", vanished)
        with opened(tmp_path) as store:
            store.write(state(2))
        remove_checkpoints(tmp_path)
    np.testing.assert_equal(restored(tmp_path), state(1))


def test_finished_pieces_and_steps_are_not_done_again(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "_SECONDS_BETWEEN", -1)
    done = []

    def run(killed_at):
        def add(total, number):
            if number == killed_at:
                raise KeyboardInterrupt
            done.append(number)
            return total + number

        with contextlib.closing(Checkpoints(tmp_path)) as work:
            first = work.once(lambda: done.append("once") or 100)
            return work.loop(range(5), lambda: np.array(first), add, int, np.array)

    with pytest.raises(KeyboardInterrupt):
        run(killed_at=3)
    assert run(None) == run(None) == 110
    assert done == ["once", 0, 1, 2, 3, 4]
