"""Run as a script, this fits on the devices that its environment gives it."""

import contextlib
import itertools
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

import seanmf_jax
from topic_core.storage.checkpoints import Checkpoints

SETTINGS = {
    "num_topics": 4,
    "categories": "river1",
    "sparsity": 0.01,
    "max_iterations": 14,
    "tolerance": 0.0,
    "vote_rounds": 3,
    # A round with a full L, so that a dense X is split too.
    **{"refine": True, "rule": "paper", "rounds": 1},
}


def outcome(result):
    scores = [entry["pmi"] for entry in result.refinement.rounds]
    return {"weights": result.weights, "losses": result.losses, "scores": scores}


def fit_on_devices(folder, process, processes, port):
    if processes > 1:
        jax.config.update("jax_cpu_collectives_implementation", "gloo")
        jax.distributed.initialize(f"127.0.0.1:{port}", processes, process)
    texts, chances = json.loads((folder / "texts.json").read_text()), itertools.count()

    def due(_):  # stop once, in the middle of the solver
        if (now := next(chances)) == 3:
            raise KeyboardInterrupt
        return now == 2

    Checkpoints.due = property(due)
    with contextlib.suppress(KeyboardInterrupt):
        seanmf_jax.fit(texts, checkpoint_dir=folder, **SETTINGS)
    result = seanmf_jax.fit(texts, checkpoint_dir=folder, **SETTINGS)
    np.savez(folder / f"{process}.npz", devices=jax.device_count(), **outcome(result))


@pytest.fixture(scope="module")
def on_one_device(planted):
    return outcome(seanmf_jax.fit(planted[0][:200], devices=1, **SETTINGS))


@pytest.mark.parametrize(("processes", "devices"), [(1, 8), (2, 1)])
def test_many_devices_resume_and_agree_with_one(
    planted, on_one_device, processes, devices, tmp_path
):
    (tmp_path / "texts.json").write_text(json.dumps(planted[0][:200]))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = os.environ | {
        "JAX_PLATFORMS": "cpu",
        "JAX_NUM_CPU_DEVICES": str(devices),
        "PYTHONPATH": str(Path(seanmf_jax.__file__).parents[1]),
    }
    commands = (
        [sys.executable, __file__, *map(str, (tmp_path, process, processes, port))]
        for process in range(processes)
    )
    running = [subprocess.Popen(command, env=environment) for command in commands]
    try:
        assert [process.wait(600) for process in running] == [0] * processes
    finally:
        for process in running:
            process.kill()
    for process in range(processes):
        found = np.load(tmp_path / f"{process}.npz")
        assert found["devices"] == processes * devices
        for name, expected in on_one_device.items():
            np.testing.assert_allclose(found[name], expected, rtol=1e-4, atol=1e-4)


if __name__ == "__main__":
    fit_on_devices(Path(sys.argv[1]), *map(int, sys.argv[2:]))
