"""CatE's command on several devices and in several processes, and after a kill."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cate_jax
from experiments.cli.hosts import Hosts
from topic_core import InputError

ROOT = Path(__file__).parents[3]
SETTINGS = {"dimension": 16, "epochs": 4, "batch_size": 2048}
NAMES = "football,cooking,sailing"


@pytest.fixture(scope="module")
def alone(themed):
    return cate_jax.fit(themed.texts, NAMES, progress=False, **SETTINGS)


@pytest.fixture
def start(themed, tmp_path):
    (tmp_path / "texts.txt").write_text("\n".join(themed.texts))
    processes = []

    def start(output, *flags, devices=1, program=("-m", "experiments.run")):
        settings = SETTINGS | {"corpus": "texts.txt", "categories": NAMES, "output": output}
        command = [sys.executable, *program, *(f"--{k}={v}" for k, v in settings.items()), *flags]
        environment = {"JAX_NUM_CPU_DEVICES": str(devices), "JAX_PLATFORMS": "cpu"}
        environment |= {"PYTHONPATH": str(ROOT), "JAX_COMPILATION_CACHE_DIR": str(tmp_path / "c")}
        processes.append(subprocess.Popen(command, cwd=tmp_path, env=os.environ | environment))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()


def assert_like(folder, alone, devices, tolerance):
    result = cate_jax.load(folder / "model")
    np.testing.assert_allclose(result.space.word_vectors, alone.space.word_vectors, atol=tolerance)
    assert result.documents.labels == alone.documents.labels
    assert json.loads((folder / "metrics.json").read_text())["devices"] == devices
    assert not (folder / ".checkpoints").exists()


def test_eight_devices_train_as_one_does(start, alone, tmp_path):
    assert start("out", devices=8).wait(300) == 0
    assert_like(tmp_path / "out", alone, devices=8, tolerance=2e-3)


def test_two_processes_train_as_one_does_and_the_first_writes(start, alone, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        flags = [f"--coordinator=127.0.0.1:{free.getsockname()[1]}", "--num_processes=2"]
    processes = [start(f"out{n}", *flags, f"--process_id={n}", devices=2) for n in range(2)]
    assert [process.wait(300) for process in processes] == [0, 0]
    assert_like(tmp_path / "out0", alone, devices=4, tolerance=2e-3)
    assert not (tmp_path / "out1").exists()


KILLED = """
import os, runpy, signal
from cate_jax.embedding import epochs
from topic_core.storage import checkpoints
checkpoints._SECONDS_BETWEEN = 0  # these epochs are shorter than a write
def watched(*arguments, compile_programs=epochs.compile_programs):
    programs = compile_programs(*arguments)
    def advance(state, *inputs):
        share = int(state.step) / inputs[-1]
        open("shares", "a").write(f"{share} ")
        if share >= 0.6 and not os.path.exists("killed"):
            open("killed", "w").close()
            os.kill(os.getpid(), signal.SIGKILL)
        return programs.advance(state, *inputs)
    return programs._replace(advance=advance)
epochs.compile_programs = watched
runpy.run_module("experiments.run", run_name="__main__")
"""


def test_a_killed_command_goes_on_to_the_same_result(start, alone, tmp_path):
    assert start("out", program=("-c", KILLED)).wait(300) == -9
    (tmp_path / "shares").unlink()
    assert start("out", program=("-c", KILLED)).wait(300) == 0
    assert float((tmp_path / "shares").read_text().split()[0]) >= 0.25
    assert_like(tmp_path / "out", alone, devices=1, tolerance=0)


@pytest.mark.parametrize(
    "flags",
    [
        {"coordinator": "somewhere", "num_processes": 2},
        {"coordinator": "127.0.0.1:1"},
        {"num_processes": 2},
        {"coordinator": "127.0.0.1:1", "num_processes": 2, "process_id": 2},
    ],
)
def test_half_a_cluster_is_refused(flags):
    with pytest.raises(InputError, match="--num_processes"):
        Hosts(**flags)
