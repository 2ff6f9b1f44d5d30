import errno
import json
import resource
import shutil

import numpy as np
import orbax.checkpoint as ocp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays_of

from topic_core import InputError, build_corpus, load_model, save_model
from topic_core.storage import model_arrays

ARRAYS = {"table": np.arange(6000, dtype=np.float32).reshape(-1, 3), "none": np.zeros((0, 2))}


@pytest.fixture(scope="module")
def vocabulary(themed):
    return build_corpus(themed.texts[:100]).vocabulary


@pytest.fixture
def folder(tmp_path, vocabulary):
    save_model(tmp_path / "model", "test", ARRAYS, vocabulary, {})
    return tmp_path / "model"


def change_header(folder, **changes):
    header = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(header | changes))


@settings(derandomize=True, deadline=None, max_examples=15)
@given(
    array=arrays_of.arrays(
        st.sampled_from(["bool", "uint8", "int32", "int64", "float32", "float64"]),
        arrays_of.array_shapes(min_dims=0, min_side=0),
    ),
    name=st.text(st.characters()),
)
def test_a_model_comes_back_whole(tmp_path_factory, vocabulary, array, name):
    folder = tmp_path_factory.getbasetemp() / "whole"
    save_model(folder, "test", ARRAYS | {"any": array}, vocabulary, {"name": name})
    model = load_model(folder, "test")
    np.testing.assert_array_equal(model.arrays["any"], array, strict=True)
    assert model.vocabulary.to_json() == vocabulary.to_json()
    assert model.details == {"name": name}


def test_a_large_mapped_array_is_written_in_pieces(tmp_path, vocabulary, monkeypatch):
    monkeypatch.setattr(model_arrays, "_PIECE_BYTES", 1000)
    expected = np.r_[np.arange(2000), np.zeros(777, int)]
    np.save(tmp_path / "ids.npy", expected)
    mapped = np.load(tmp_path / "ids.npy", mmap_mode="r")
    save_model(tmp_path / "model", "test", {"ids": mapped}, vocabulary, {})
    np.testing.assert_equal(load_model(tmp_path / "model", "test").arrays["ids"], expected)
    np.testing.assert_equal(
        ocp.PyTreeCheckpointer().restore(tmp_path / "model/arrays")["ids"], expected
    )


def test_a_wrong_or_newer_model_is_refused(folder):
    with pytest.raises(InputError, match="holds a test model"):
        load_model(folder, "cate")
    with pytest.raises(InputError, match=r"not a saved model.*Use"):
        load_model(folder.parent, "test")
    change_header(folder, format_version=99)
    with pytest.raises(InputError, match="format 99"):
        load_model(folder, "test")


def test_any_file_that_is_missing_cut_or_changed_is_named(folder):
    files = [f for f in folder.rglob("*") if f.is_file() and not f.name.startswith(".")]
    assert len(files) > 5
    for file in files:
        whole = file.read_bytes()
        for damaged in (None, whole[: len(whole) // 2], b"?" + whole[1:]):
            file.unlink() if damaged is None else file.write_bytes(damaged)
            with pytest.raises(InputError, match=file.name):
                load_model(folder, "test")
        file.write_bytes(whole)


@pytest.mark.parametrize(
    "arrays",
    [
        {"table": ["float32", [3, 2000]]},
        {"table": ["float32", [10**12, 3]]},
        {"table": ["int32", [2000, 3]]},
        {"table": ["object", [0]]},
        {"../../other/arrays/table": ["float32", [2000, 3]]},
    ],
)
def test_arrays_are_checked_against_the_header(folder, arrays):
    shutil.copytree(folder, folder.parent / "other")
    change_header(folder, arrays=arrays)
    with pytest.raises(InputError, match=r"The array '.*table'"):
        load_model(folder, "test")


def test_loading_ignores_orbax_metadata_and_follows_no_link_out(folder):
    change_header(folder, files={})
    for name in ("_METADATA", "_CHECKPOINT_METADATA"):
        (folder / "arrays" / name).write_text('{"item_handlers": "os.system", "use_ocdbt": false}')
    np.testing.assert_equal(load_model(folder, "test").arrays, ARRAYS)
    (folder / "arrays/d").rename(folder.parent / "outside")
    (folder / "arrays/d").symlink_to(folder.parent / "outside")
    with pytest.raises(InputError, match="leads out"):
        load_model(folder, "test")


@pytest.mark.parametrize("large", ["arrays", "details"])
def test_a_full_disk_leaves_the_last_model(folder, vocabulary, large):
    before = sorted(folder.rglob("*"))
    arrays = {"table": np.ones(2**22 if large == "arrays" else 1)}
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**24, usual[1]))
    try:
        with pytest.raises(OSError) as raised:
            save_model(folder, "test", arrays, vocabulary, {"text": "x" * 2**25})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert (raised.value.errno, raised.value.filename) == (errno.EFBIG, str(folder))
    assert sorted(folder.rglob("*")) == before
    np.testing.assert_equal(load_model(folder, "test").arrays, ARRAYS)
