"""The data sets, from small archives of their sources' layouts that are served on loopback."""

import dataclasses
import gzip
import hashlib
import http.server
import io
import json
import tarfile
import threading
import types
import zipfile

import pytest

from experiments import run
from experiments.configs import read_config
from experiments.datasets import authors, bless, download, imdb, load_dataset, newsgroups, reuters
from experiments.datasets.archives import member_names
from experiments.datasets.download import Archive
from topic_core import InputError, limits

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

        def offer(source, body):
            """Serve `body` as a data set's file, pinned in the way that the real one is."""
            served.body, real = body, source.ARCHIVE
            pin = {"sha256": hashlib.sha256(body).hexdigest()} if real.sha256 else {}
            blob_id = hashlib.sha1(b"blob %d\0" % len(body) + body).hexdigest()
            url = f"http://127.0.0.1:{listener.server_port}/{real.name}"
            monkeypatch.setattr(source, "ARCHIVE", Archive(url, **pin or {"blob_id": blob_id}))

        served.offer = offer
        for source in (reuters, newsgroups, imdb, bless):
            offer(source, served.body)
        monkeypatch.setattr(authors, "cache_home", lambda: tmp_path / "cache")
        monkeypatch.setattr(download, "cache_home", lambda: tmp_path / "cache")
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


STORY = """<REUTERS TOPICS="YES" NEWID="1">
<TOPICS><D>grain</D><D>corn</D><D>grain</D></TOPICS>
<PLACES><D>uk</D></PLACES><PEOPLE><D>lawson</D></PEOPLE>
<TEXT>&#2;<TITLE>MILLS &lt;ML> BUYS</TITLE>
<DATELINE> LONDON - </DATELINE><BODY>Corn &amp; oats
    rose in Z\xfcrich.
 Reuter
&#3;</BODY></TEXT>
</REUTERS>
<REUTERS><TOPICS></TOPICS><TEXT TYPE="BRIEF"><TITLE>NO BODY</TITLE></TEXT></REUTERS>
"""
POST = """From: a@b.example
Subject: Re: hockey

In article <1@c.example> somebody writes:
> Their words.
My words, says me@b.example from Qu\xe9bec.
--
My signature
"""
SOURCES = {
    "reuters": (
        reuters,
        {"README.txt": b"<BODY>no story</BODY>", "reut2-000.sgm": STORY.encode("latin-1")},
        ["MILLS <ML> BUYS Corn & oats rose in Z\xfcrich."],
        {"topics": ["grain|corn"], "places": ["uk"]},
    ),
    "newsgroups": (
        newsgroups,
        {
            "20news-bydate-test/rec.sport.hockey/7": POST.encode("latin-1"),
            "20news-bydate-train/sci.med/8": b"From: x\n\n> only a quotation\n",
        },
        ["My words, says from Qu\xe9bec."],
        {"label": ["rec.sport.hockey"]},
    ),
    "imdb": (
        imdb,
        {
            "aclImdb/train/pos/0_9.txt": "Tr\xe8s fine.<br /><br />See it.".encode(),
            "aclImdb/test/neg/1_2.txt": b"Dull.",
            "aclImdb/train/unsup/2_0.txt": b"No label.",
            "aclImdb/train/urls_pos.txt": b"No review.",
        },
        ["Dull.", "Tr\xe8s fine. See it."],
        {"sentiment": ["neg", "pos"]},
    ),
}


def tarred(files):
    """Contents that are a string make a link to it."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


@pytest.mark.parametrize("name", SOURCES)
def test_a_public_corpus_is_downloaded_once_and_parsed(server, name):
    source, members, texts, columns = SOURCES[name]
    server.offer(source, tarred(members))
    for _ in range(2):
        documents = load_dataset(name)
        assert (documents.texts, documents.columns) == (texts, columns)
    assert documents.source["verified"] and server.requests == 1


@pytest.mark.parametrize("form", ["archive", "unpacked", "prepared"])
@pytest.mark.parametrize("name", SOURCES)
def test_data_dir_takes_the_sources_files_or_a_table(server, tmp_path, monkeypatch, name, form):
    source, members, texts, columns = SOURCES[name]
    rows = [["text", *columns], *zip(texts, *columns.values(), strict=True)]
    files = {
        "archive": {source.ARCHIVE.name: tarred(members)},
        "unpacked": members,
        "prepared": {"docs.tsv.gz": gzip.compress("\n".join(map("\t".join, rows)).encode())},
    }[form]
    for file, content in files.items():
        (tmp_path / "mine" / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "mine" / file).write_bytes(content)
    if form == "unpacked":
        with pytest.raises(InputError, match="Unpack it again"):  # most of its files are missing
            load_dataset(name, str(tmp_path / "mine"))
        monkeypatch.setattr(source, "FILES", 1 if name == "reuters" else 2)
    documents = load_dataset(name, str(tmp_path / "mine"))
    assert list(documents.texts) == texts
    assert {column: list(cells) for column, cells in documents.columns.items()} == columns
    assert not documents.source.get("verified") and server.requests == 0


def test_bless_keeps_the_true_pairs(server, tmp_path):
    rows = "word1\tword2\tlabel\tfold\nowl\tbird\tTrue\tval\nowl\tnest\tFalse\ttest\n"
    server.offer(bless, rows.encode())
    assert bless.load_pairs() == bless.load_pairs("bless") == [("owl", "bird")]
    (tmp_path / "pairs.tsv").write_text("hyponym\thypernym\noak\ttree\n")
    assert bless.load_pairs("", str(tmp_path)) == [("oak", "tree")]
    assert server.requests == 1


def test_half_of_the_hypernyms_are_held_out_with_all_their_pairs():
    pairs = [("x", hypernym) for hypernym in "eeeddcbba"]
    assert bless.held_out(pairs) == [hypernym in "bd" for _, hypernym in pairs]


def test_a_verified_archive_writes_nothing_of_its_own(server, tmp_path):
    (tmp_path / "other").write_text(STORY)
    story = STORY.encode("latin-1")
    members = {"../../reut2-000.sgm": story, f"{tmp_path}/reut2-001.sgm": story}
    server.offer(reuters, tarred(members | {"reut2-002.sgm": str(tmp_path / "other")}))
    assert len(load_dataset("reuters").texts) == 2  # the link is not followed
    written = {path.name for path in tmp_path.rglob("*") if path.is_file()}
    assert written == {"other", "reuters21578.tar.gz"}


def test_sizes_are_limited(server, tmp_path, monkeypatch):
    server.offer(reuters, tarred({"reut2-000.sgm": b" " * 5000}))
    with pytest.raises(InputError, match="limit of 20 bytes"):
        download.download(dataclasses.replace(reuters.ARCHIVE, max_bytes=20), tmp_path / "small")
    assert not list((tmp_path / "small").iterdir())
    monkeypatch.setattr(limits, "WHOLE_FILE", limits.WHOLE_FILE._replace(most=4000))
    with pytest.raises(InputError, match="when unpacked, has more than 4,000"):
        load_dataset("reuters")
    (tmp_path / "packed.zip").write_bytes(zipped({"reut2-000.sgm": " " * 5000}))
    with pytest.raises(InputError, match="when unpacked, has more than 4,000"):
        member_names(tmp_path / "packed.zip")


def test_a_cut_archive_is_named_as_damaged(tmp_path):
    whole = tarred({"reut2-000.sgm": STORY.encode() * 50})
    (tmp_path / "reuters21578.tar.gz").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match="is damaged"):
        load_dataset("reuters", str(tmp_path))
