import errno
import io
import itertools
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from topic_core import Corpus, InputError, TextSettings, build_corpus, encode, limits
from topic_core.arrays import counting, on_disk, spans
from topic_core.text.building import with_terms
from topic_core.text.repeats.boilerplate import Repetition
from topic_core.text.words import batches, splitting
from topic_core.text.words.lexicon import Words

FOOTER = " Sent by the Acme Mail Service, for Acme Group of London, who never read what you write."


def tiny_pieces(monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_BYTES", 3000)
    monkeypatch.setattr(spans, "_SPAN_WORDS", 397)
    monkeypatch.setattr(on_disk, "_MEMORY_BYTES", 1000)
    monkeypatch.setattr(on_disk, "_REGION", 1000)
    monkeypatch.setattr(splitting, "_MERGE_STRINGS", 300)


def contents(corpus):
    words = corpus.words
    arrays = corpus.tokens, corpus.offsets, corpus.repeats, words.ids, words.attached, words.capital
    return (
        [a.tolist() for a in (*arrays, words.offsets)],
        corpus.vocabulary.to_json(),
        words.lexicon.strings,
    )


@pytest.fixture(scope="module")
def texts(themed):
    short = [text.title() + FOOTER * (row % 3 == 0) for row, text in enumerate(themed.texts[:200])]
    long = " \n ".join(themed.texts[200:260]).replace(" is ", ", Is ")
    return ["", *short, long, "", "", short[1], long.upper(), "St. Louis", ""]


@pytest.mark.parametrize("threads", [1, 5])
def test_pieces_threads_and_disk_do_not_show(texts, threads, monkeypatch):
    settings, keep = TextSettings(min_documents=3), ["st louis", "goal striker"]
    whole = build_corpus(texts, settings, keep)
    assert whole.repeats.sum() == 2 and whole.vocabulary.boilerplate and whole.vocabulary.phrases
    wider = with_terms(whole, ["oven flour"])
    tiny_pieces(monkeypatch)
    monkeypatch.setattr(pa, "cpu_count", lambda: threads)
    pieced = build_corpus(iter(texts), settings, keep)
    assert not pieced.tokens.flags.writeable and not pieced.words.ids.flags.writeable
    assert contents(pieced) == contents(whole) == contents(encode(texts, whole.vocabulary))
    assert contents(with_terms(pieced, ["oven flour"])) == contents(wider)
    assert pieced.fingerprint == whole.fingerprint != wider.fingerprint


@pytest.mark.parametrize("unit", ["alpha,beta;", "我们去公园。", "a  b\t"])
def test_a_document_of_many_pieces_loses_nothing(unit, monkeypatch):
    whole = splitting.split_words(["x", unit * 2000, "y"])
    tiny_pieces(monkeypatch)
    monkeypatch.setattr(batches, "_SEARCH_BYTES", 100)
    assert len(list(batches.bounded_pieces(batches.text_batches([unit * 2000])))) > 3
    pieced = splitting.split_words(["x", unit * 2000, "y"])
    assert pieced.lexicon.strings == whole.lexicon.strings
    for name in ("ids", "offsets", "attached"):
        np.testing.assert_array_equal(getattr(pieced, name), getattr(whole, name))


def test_parts_and_take_give_the_documents(texts, monkeypatch):
    tiny_pieces(monkeypatch)
    corpus = build_corpus(texts)

    def rows(own):
        terms, words = np.split(own.tokens, own.offsets[1:-1]), own.words
        ids = np.split(words.ids, words.offsets[1:-1])
        return [
            (a.tolist(), b.tolist(), c) for a, b, c in zip(terms, ids, own.repeats, strict=True)
        ]

    everything, parts = rows(corpus), list(corpus.parts(1000))
    assert len(parts) > 5 and [row for part in parts for row in rows(part)] == everything
    chosen = np.random.default_rng(0).integers(len(corpus), size=300)
    assert rows(corpus.take(chosen)) == [everything[row] for row in chosen]
    assert len(corpus.take([])) == 0


def test_positions_and_counts_pass_32_bits(themed, tmp_path):
    small, gap = build_corpus(themed.texts[:100]), 2**32 + 5

    def after_gap(array, name):
        with (tmp_path / name).open("w+b") as file:
            file.seek(gap * array.itemsize)
            file.write(array.tobytes())
            file.flush()
            return on_disk.map_file(file).view(array.dtype)

    own = {n: after_gap(getattr(small.words, n), n) for n in ("ids", "attached", "capital")}
    words = Words(small.words.lexicon, offsets=np.append(0, small.words.offsets + gap), **own)
    offsets = np.append(0, small.offsets + gap)
    large = Corpus(
        after_gap(small.tokens, "tokens"),
        offsets,
        small.vocabulary,
        words,
        known_repetition=Repetition.of_copies(np.zeros(101, bool)),
    )
    assert large.num_words == gap + small.num_words
    assert contents(large.take([90, 3])) == contents(small.take([89, 2]))

    cut = spans.cut_spans(words.offsets)
    np.testing.assert_array_equal(cut[-1].of(words.ids)[5:], small.words.ids)
    np.testing.assert_array_equal(cut[-1].offsets[1:], small.words.offsets + 5)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "count_distinct", lambda items: (items, np.array([2**30])))
        assert counting.count_items(lambda span: np.array([0]), cut[:8], 1).tolist() == [2**33]


def test_frequent_keys_and_their_table(monkeypatch):
    tiny_pieces(monkeypatch)
    runs = np.random.default_rng(0).zipf(1.2, (20, 3000)) * -7
    keys, counts = counting.frequent_keys(lambda run: run, runs, 3)
    expected = {key: n for key, n in Counter(runs.ravel().tolist()).items() if n >= 3}
    assert dict(zip(keys.tolist(), counts.tolist(), strict=True)) == expected
    index = dict(zip(keys.tolist(), itertools.count()))
    found = counting.KeyTable(keys).find(runs.ravel())
    assert found.tolist() == [index.get(key, -1) for key in runs.ravel().tolist()]


def test_reading_a_map_leaves_no_pages_behind(tmp_path):
    psutil = pytest.importorskip("psutil")
    (tmp_path / "ones").write_bytes(b"\1" * 2**26)
    with (tmp_path / "ones").open("rb") as file:
        mapped = on_disk.map_file(file)
    before = psutil.Process().memory_info().rss
    assert sum(on_disk.read(mapped, at, at + 2**20).all() for at in range(0, 2**26, 2**20)) == 64
    assert psutil.Process().memory_info().rss - before < 2**25


def test_a_full_disk_is_named(texts, monkeypatch):
    class Full(io.BytesIO):
        def fileno(self):
            raise OSError(errno.ENOSPC, "No space left on device")

    tiny_pieces(monkeypatch)
    monkeypatch.setattr(on_disk, "scratch_file", Full)
    with pytest.raises(InputError, match=r"No space left.*TMPDIR"):
        build_corpus(texts)


def test_too_many_terms_are_refused(texts, monkeypatch):
    monkeypatch.setattr(limits, "VOCABULARY", limits.VOCABULARY._replace(most=50))
    with pytest.raises(InputError, match="more than 50 terms"):
        build_corpus(texts)
