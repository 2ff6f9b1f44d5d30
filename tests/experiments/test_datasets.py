"""The papers' configs, on a small archive of the authors' layout that is served on loopback."""

import hashlib
import http.server
import io
import json
import threading
import types
import zipfile

import pytest

from experiments import run
from experiments.configs import read_config
from experiments.datasets import authors
from experiments.datasets.download import Archive
from topic_core import InputError

THEMES = ["football", "cooking", "astronomy", "sailing"]


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(f"data/{name}", text)
    return buffer.getvalue()


@pytest.fixture
def files(themed):
    names = "football world_cup\ncooking\nastronomy\nsailing\n"
    return {
        "phrase_text.txt": "".join(
            t.replace("world cup", "world_cup") + "\n" for t in themed.texts
        ),
        "label.txt": "".join(f"{THEMES.index(t)} {r % 2}\n" for r, t in enumerate(themed.themes)),
        **dict.fromkeys(("locations.txt", "topics.txt", "food.txt", "senti.txt"), names),
    }


@pytest.fixture(autouse=True)
def server(files, tmp_path, monkeypatch):
    """Serves `body`, and stands in for the address of every archive."""
    served = types.SimpleNamespace(body=zipped(files), requests=0)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests += 1
            self.send_response(200)
            self.end_headers()
            self.wfile.write(served.body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listener:
        blob_id = hashlib.sha1(b"blob %d\0" % len(served.body) + served.body).hexdigest()
        for name in authors.ARCHIVES:
            url = f"http://127.0.0.1:{listener.server_port}/{name}_data.zip"
            monkeypatch.setitem(authors.ARCHIVES, name, Archive(url, blob_id))
        monkeypatch.setattr(authors, "CACHE", tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        served.stop = lambda: (listener.shutdown(), listener.server_close())
        yield served
        listener.shutdown()


def test_a_papers_config_runs_from_the_download(tmp_path):
    run.main(
        ["--config=nyt_location", f"--output={tmp_path / 'out'}", "--dimension=24", "--epochs=8"]
    )
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert metrics["source"]["verified"] and metrics["scores"]["macro_f1"] > 0.98
    assert list(metrics["categories"]["football"]["mentions"]) == ["football", "world_cup"]
    assert (tmp_path / "out/export/topics.txt").read_text().startswith("Category (football):")


def test_each_archive_is_downloaded_once(server, themed):
    for name in ("nyt_location", "nyt_topic", "yelp_food", "yelp_sentiment"):
        config = read_config(name)
        task = authors.load_task(config["dataset"], config["authors_categories"])
        assert task.documents.source["verified"]
        assert task.documents.source["path"].endswith(f"{config['dataset']}_data.zip")
        assert task.documents.columns["label"] == themed.themes
    assert server.requests == 2


def test_a_wrong_download_is_not_kept(server, tmp_path):
    server.body = server.body[:-9]
    with pytest.raises(InputError, match="checksum"):
        authors.load_task("nyt", "topics.txt")
    assert not list((tmp_path / "cache/data").iterdir())


def test_without_a_network_the_message_says_what_to_do(server):
    server.stop()
    with pytest.raises(InputError, match=r"put it at .*yelp_data.zip.*sotu_topics"):
        authors.load_task("yelp", "food.txt")


@pytest.mark.parametrize("packed", [True, False])
def test_the_users_own_copy_is_read_as_unverified(server, files, tmp_path, packed):
    files["label.txt"] = "unreadable\n"
    folder = tmp_path / "mine/nested"
    folder.mkdir(parents=True)
    for name, content in ({"copy.zip": zipped(files)} if packed else files).items():
        (folder / name).write_bytes(content if packed else content.encode())
    documents, categories = authors.load_task("nyt", "topics.txt", str(tmp_path / "mine"))
    assert (len(documents.texts), len(categories), server.requests) == (1200, 4, 0)
    assert documents.source["verified"] is False
    assert not documents.columns and "not scored" in documents.source["labels"]


def test_another_data_sets_text_is_never_used(server, files, tmp_path):
    (tmp_path / "yelp").mkdir()
    (tmp_path / "yelp/phrase_text.txt").write_text("yelp text\n")
    (tmp_path / "yelp/food.txt").write_text("burger\n")
    task = authors.load_task("nyt", "topics.txt", str(tmp_path))
    assert (len(task.documents.texts), server.requests) == (1200, 1)
