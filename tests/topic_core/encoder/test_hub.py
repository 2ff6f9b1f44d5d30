"""Downloads, from a stand-in for the hub on loopback."""

import hashlib
import http.server
import json
import os
import socket
import subprocess
import sys
import threading
from urllib.parse import unquote, urlparse

import pytest

COMMIT = "a" * 40


@pytest.fixture
def hub(tiny_encoder):
    """Yield the server. Its `asked` lists the paths that were requested."""
    paths = filter(os.path.isfile, tiny_encoder.rglob("*"))
    files = {path.relative_to(tiny_encoder).as_posix(): path.read_bytes() for path in paths}
    files["pytorch_model.bin"] = b"not wanted"

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            path = unquote(urlparse(self.path).path)
            self.server.asked.append(path)
            listing = [
                {"type": "file", "path": name, "size": len(data), "oid": digest(data)}
                for name, data in files.items()
            ]
            about = {"id": "own/tiny", "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]}
            body = json.dumps(listing if "/tree/" in path else about).encode()
            if "/resolve/" in path:
                body = files[path.split("/", 5)[5]]
            self.send_response(200 if "own/tiny" in path else 404)
            headers = {"ETag": f'"{digest(body)}"', "X-Repo-Commit": COMMIT}
            for header in (headers | {"Content-Length": len(body)}).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def digest(data):
    return hashlib.sha1(data).hexdigest()


def find(name, port, cache, progress=True):
    """The hub's client reads its address once, so each call has a process of its own."""
    settings = {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HUB_CACHE": str(cache)}
    settings |= {"HF_HUB_OFFLINE": "0", "NO_PROXY": "127.0.0.1"}
    code = f"from topic_core.encoder import hub; print(hub.find_files({name!r}, {progress})[1])"
    command, environment = [sys.executable, "-c", code], os.environ | settings
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


def test_a_model_is_downloaded_once(hub, tmp_path):
    first = find("own/tiny", hub.server_port, tmp_path)
    assert first.stdout == f"own/tiny@{COMMIT}\n" and "Downloading the encoder" in first.stderr
    assert any(path.endswith("1_Pooling/config.json") for path in hub.asked)
    assert not any(path.endswith(".bin") for path in hub.asked)
    hub.asked.clear()
    for name in ("own/tiny", f"own/tiny@{COMMIT}"):
        again = find(name, hub.server_port, tmp_path)
        assert (again.stdout, again.stderr, hub.asked) == (first.stdout, "", [])


def test_a_download_that_was_cut_short_is_finished_quietly(hub, tmp_path):
    find("own/tiny", hub.server_port, tmp_path)
    assert hub.asked[-1].endswith("model.safetensors")
    (file := next(tmp_path.glob("*/snapshots/*/model.safetensors"))).resolve().unlink()
    again = find("own/tiny", hub.server_port, tmp_path, progress=False)
    assert file.is_file() and again.stdout and not again.stderr


def test_weights_that_another_program_fetched_are_not_taken_for_the_whole_model(hub, tmp_path):
    find("own/tiny", hub.server_port, tmp_path)
    (file := next(tmp_path.glob("*/snapshots/*/modules.json"))).unlink()
    assert find("own/tiny", hub.server_port, tmp_path).stdout and file.is_file()


def test_an_unknown_name_is_an_error(hub, tmp_path):
    assert "'own/other' cannot be had" in find("own/other", hub.server_port, tmp_path).stderr


def test_a_hub_that_never_answers_is_given_up(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "no answer in" in find("own/tiny", silent.getsockname()[1], tmp_path).stderr
