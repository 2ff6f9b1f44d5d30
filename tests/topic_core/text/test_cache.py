import errno
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from tqdm import tqdm

from topic_core import InputError, TextSettings, build_corpus
from topic_core.text import building, cache


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.FOLDER_VARIABLE, str(tmp_path / "cache"))
    monkeypatch.delenv(cache.SIZE_VARIABLE, raising=False)
    monkeypatch.setattr(building, "_CACHED_BYTES", 10_000)
    return tmp_path / "cache"


@pytest.fixture
def texts(themed):
    return [*themed.texts[:150], themed.texts[0]]


@pytest.fixture
def work(monkeypatch):
    """The stages that have run."""
    done = []

    def watch(name, stage):
        monkeypatch.setattr(building, name, lambda *given: done.append(name) or stage(*given))

    watch("split_batches", building.split_batches)
    watch("choose_terms", building.choose_terms)
    return done


def entry(size):
    return cache.Entry({"numbers": np.arange(size // 8)}, None)


def test_a_second_run_does_only_what_changed(folder, texts, work):
    first, second = build_corpus(texts), build_corpus(texts)
    assert work == ["split_batches", "choose_terms"] and first.fingerprint == second.fingerprint
    assert (
        second.notes == first.notes != []
        and second.words.lexicon.strings == first.words.lexicon.strings
    )
    for name in ("ids", "offsets", "attached", "capital"):
        np.testing.assert_array_equal(getattr(second.words, name), getattr(first.words, name))
    assert [path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())] == [0, 0, 0]

    moved_border = [texts[0] + texts[1][:1], texts[1][1:], *texts[2:]]
    for given, expected in [
        ((texts, None, ["goal striker"]), ["choose_terms"]),
        ((texts, TextSettings(min_count=9)), ["choose_terms"]),
        ((texts, TextSettings(lowercase=False)), ["split_batches", "choose_terms"]),
        (([*texts[:-1], texts[-1][:-1] + "?"],), ["split_batches", "choose_terms"]),
        ((moved_border,), ["split_batches", "choose_terms"]),
    ]:
        work.clear()
        assert build_corpus(*given).fingerprint != first.fingerprint and work == expected


def test_what_is_not_cached(folder, texts, monkeypatch):
    build_corpus(texts[:20])
    for once in (iter(texts), tqdm(iter(texts), total=len(texts), disable=True)):
        assert len(build_corpus(once)) == len(texts)
    monkeypatch.setenv(cache.FOLDER_VARIABLE, "off")
    monkeypatch.chdir(folder.parent)
    build_corpus(texts)
    assert not list(folder.parent.iterdir())


@pytest.mark.parametrize("place", [0, 5000, -40, -10, -1, "half", "empty"])
def test_a_damaged_entry_is_rebuilt(folder, texts, work, place):
    expected = build_corpus(texts).fingerprint
    for path in folder.iterdir():
        data = bytearray(path.read_bytes())
        if isinstance(place, int):
            data[place] ^= 1
        path.write_bytes({"half": data[: len(data) // 2], "empty": b""}.get(place, data))
    assert build_corpus(texts).fingerprint == build_corpus(texts).fingerprint == expected
    assert work == ["split_batches", "choose_terms"] * 2


def test_a_full_or_unusable_cache_costs_nothing(folder, texts, monkeypatch):
    def fill(file, *_):
        file.write(b"some")
        raise OSError(errno.ENOSPC, "No space left on device")

    folder.write_text("a file, not a folder")
    expected = build_corpus(texts).fingerprint
    folder.unlink()
    monkeypatch.setattr(cache, "_write", fill)
    assert build_corpus(texts).fingerprint == expected and not list(folder.iterdir())


def test_two_runs_at_once(folder, texts, work):
    with ThreadPoolExecutor(3) as pool:
        names = set(pool.map(lambda _: build_corpus(texts).fingerprint, range(3)))
    work.clear()
    assert names == {build_corpus(texts).fingerprint} and not work
    assert len(list(folder.iterdir())) == 2


def test_eviction_takes_only_our_least_used_files(folder, monkeypatch):
    monkeypatch.setenv(cache.SIZE_VARIABLE, "0.000025")
    a, b, c, d = (letter * 32 for letter in "abcd")
    for key in (a, b):
        cache.save_entry(folder, key, entry(10_000))
    for name in ("notes.tokens", f"{d}.killed.partial"):
        (folder / name).write_bytes(bytes(50_000))
    for path in folder.iterdir():
        os.utime(path, (1, 1))
    (folder / f"{d}.running.partial").touch()
    assert cache.load_entry(folder, a)
    cache.save_entry(folder, c, entry(10_000))
    cache.save_entry(folder, d, entry(30_000))
    left = {f"{a}.tokens", f"{c}.tokens", f"{d}.running.partial", "notes.tokens"}
    assert {path.name for path in folder.iterdir()} == left


def test_a_bad_size_is_named(folder, texts, monkeypatch):
    monkeypatch.setenv(cache.SIZE_VARIABLE, "lots")
    with pytest.raises(InputError, match=cache.SIZE_VARIABLE):
        build_corpus(texts)
