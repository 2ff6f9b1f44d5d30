"""The DML-SeaNMF paper's data sets, from made-up files in the sources' layouts, on loopback."""

import functools
import gzip
import hashlib
import http.server
import json
import threading

import pytest

from experiments import run
from experiments.datasets import download, load_dataset, stackoverflow, tagmynews, trec
from topic_core import InputError

MODULES = {"tagmynews": tagmynews, "trec": trec, "stackoverflow": stackoverflow}
FILES = {
    "tagmynews.tsv": b'cup  "final" tonight\tgame\tsport\n\tNone\tus\nbank rates\tNone\tbusiness\n',
    "train_5500.label": "HUM:ind Who ran the café ?\n".encode("latin-1"),
    "TREC_10.label": b"NUM:dist How far is Mars ?\n",
    "title_StackOverflow.txt": "Joins\u2028in LINQ\nMonads\n".encode(),
    "label_StackOverflow.txt": b"18\n19\n",
}
EXPECTED = {
    "tagmynews": (['cup "final" tonight', "bank rates"], ["sport", "business"]),
    "trec": (["Who ran the café ?", "How far is Mars ?"], ["HUM", "NUM"]),
    "stackoverflow": (["Joins in LINQ", "Monads"], ["linq", "haskell"]),
}


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch):
    """The folder that stands in for every source."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:

        def archive(name):
            (folder / name).write_bytes(FILES[name])
            blob = hashlib.sha1(b"blob %d\0" % len(FILES[name]) + FILES[name]).hexdigest()
            return download.Archive(f"http://127.0.0.1:{server.server_port}/{name}", blob)

        for module in MODULES.values():
            monkeypatch.setattr(module, "FILES", [archive(file.name) for file in module.FILES])
        monkeypatch.setattr(download, "cache_home", lambda: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield folder
        server.shutdown()


@pytest.mark.parametrize("name", MODULES)
def test_a_data_set_is_downloaded_once_and_verified(name, served):
    first = load_dataset(name)
    for path in served.iterdir():
        path.unlink()
    for found in (first, load_dataset(name)):
        assert (found.texts, found.columns["label"]) == EXPECTED[name]
        assert found.source["verified"]


def test_an_altered_download_is_refused(served):
    (served / "TREC_10.label").write_bytes(b"NUM:dist How far is Venus ?\n")
    with pytest.raises(InputError, match="checksum"):
        load_dataset("trec")


def test_own_copies_are_read_as_unverified_unless_they_are_damaged(served):
    labels = served / "label_StackOverflow.txt"
    labels.write_bytes(b"18\r\n19\r\n")
    found = load_dataset("stackoverflow", str(served))
    assert (found.columns["label"], found.source["verified"]) == (["linq", "haskell"], False)
    for damaged in (b"18\n", b"18\n21\n"):
        labels.write_bytes(damaged)
        with pytest.raises(InputError, match="do not give each text a label"):
            load_dataset("stackoverflow", str(served))


@pytest.mark.parametrize("name", MODULES)
def test_a_config_runs_on_a_prepared_file(name, themed, tmp_path):
    rows = zip(themed.themes[:100], themed.texts, strict=False)
    table = "label\tfine_label\ttext\n" + "".join(f"{a}\t{a}\t{b}\n" for a, b in rows)
    (tmp_path / "docs.tsv.gz").write_bytes(gzip.compress(table.encode()))
    out = tmp_path / "out"
    run.main([f"--config={name}", f"--data_dir={tmp_path}", f"--output={out}", "--num_topics=4"])
    assert json.loads((out / "metrics.json").read_text())["scores"]["nmi"] > 0.9
