"""What `run_command` does around a command."""

import io
import os
import socket
import subprocess
import sys
import warnings
from pathlib import Path
from unittest import mock

import pytest
import tqdm

from experiments.cli import compile_cache
from experiments.cli.terminal import Printable


def run_main(body, cache, **options):
    code = f"from experiments.cli.entry_point import *\ndef main(_):\n {body}\nrun_command(main)"
    environment = {k: v for k, v in os.environ.items() if "COMPILATION_CACHE" not in k}
    return subprocess.run(
        [sys.executable, "-c", code],
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
        cwd=Path(__file__).parents[3],
        env=environment | {"XDG_CACHE_HOME": str(cache)},
    )


def test_escapes_reach_neither_stream(tmp_path):
    typed = r"'a\x1b]0;b\x07\r\x9b2J'"
    done = run_main(f"print({typed}); raise InputError({typed})", tmp_path)
    assert done.stdout.decode() == typed[1:-1] + "\n"
    assert done.stderr.decode() == f"Error: {typed[1:-1]}\n"


def test_a_closed_pipe_does_not_end_the_work(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    body = f"print(1, file=sys.stderr); print(2, flush=True); os.mkdir({str(tmp_path / 'out')!r})"
    done = run_main(f"{body}; print(3)", tmp_path, stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == 0 and (tmp_path / "out").is_dir()


def test_a_failing_process_of_several_skips_the_barrier_at_exit(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    join = f"jax.distributed.initialize({address!r}, 1, 0, coordinator_bind_address={address!r})"
    done = run_main(f"import atexit, jax; {join}; atexit.register(print, 'late'); 1 / 0", tmp_path)
    assert (done.returncode, done.stdout) == (1, b"") and b"ZeroDivisionError" in done.stderr


def test_progress_bars_pass_unchanged_but_for_their_text():
    def drawn(stream, name):
        options = {"file": stream, "bar_format": "{desc} {n}", "mininterval": 0, "leave": False}
        for _ in tqdm.trange(2, desc=name, **options):
            list(tqdm.trange(2, **options))

    plain, guarded = io.StringIO(), io.StringIO()
    drawn(plain, "name")
    drawn(Printable(guarded, has_bars=True), "name")
    assert guarded.getvalue() == plain.getvalue() and "\x1b[A" in plain.getvalue()
    drawn(Printable(guarded, has_bars=True), "\x1b[2J")
    assert "\x1b[2J" not in guarded.getvalue() and r"\x1b[2J" in guarded.getvalue()


@pytest.mark.parametrize(
    "body", ["bytearray(2**60)", "import jax; jax.numpy.zeros((2**30, 2**20)).block_until_ready()"]
)
def test_running_out_of_memory_ends_in_one_message(tmp_path, body):
    (tmp_path / "unwritable").touch()  # and so does a cache folder that cannot be made
    done = run_main(body, tmp_path / "unwritable")
    assert done.returncode == 1 and done.stderr.startswith(b"Error: Out of memory")


def test_a_half_written_entry_leaves_the_cache_and_jax_gets_its_bound(tmp_path):
    for name in ("cut-cache", "whole-cache", "whole-atime"):
        (tmp_path / name).touch()
    with mock.patch.dict(os.environ, clear=True), warnings.catch_warnings():
        compile_cache.use_compile_cache(tmp_path)
        assert os.environ["JAX_COMPILATION_CACHE_DIR"] == str(tmp_path)
        assert int(os.environ["JAX_COMPILATION_CACHE_MAX_SIZE"]) > 0
    assert {path.name for path in tmp_path.iterdir()} == {"whole-cache", "whole-atime"}
