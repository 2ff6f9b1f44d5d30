"""One run of each model on an untidy export, and then `apply` and the saved model on new text."""

import csv
import json
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cate_jax
import seanmf_jax
from experiments import apply, run

LONG = "the of with " * 30_000 + "comet telescope nebula galaxy orbit"
ODD = {0: "", 1: "NA", 5: "the of with is", 6: "007", 9: LONG, 12: "   "}
WORDS = ["goal", "Oven", "milky way", "comet", "the", ".", "unseen", "é", "\n"]


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module", params=["cate", "seanmf"])
def ran(request, themed, tmp_path_factory):
    folder, texts = tmp_path_factory.mktemp(request.param), list(themed.texts)
    for row, text in ODD.items():
        texts.insert(row, text)
    with (folder / "a.csv").open("w", encoding="cp1252", newline="") as file:
        rows = ((f"é{row:04}", text) for row, text in enumerate(texts))
        csv.writer(file, delimiter=";").writerows(
            [["Survey"], [], ["Key", "TEXT"], *rows, ["", ""]]
        )
    (folder / "names.txt").write_text("• Sport： WORLD CUP\n• cooking\n• astronomy\n", "utf-16")
    (folder / "glove.txt").write_text("goal 1 0 0\noven 0 1 0\ncomet 0 0 1\n")
    flags = [f"--corpus={folder / 'a.csv'}", "--id_column=key", "--noprogress"]
    own = ["--dimension=24", "--epochs=8", f"--categories={folder / 'names.txt'}"]
    own = [*own, f"--pretrained={folder / 'glove.txt'}"]
    own = own if request.param == "cate" else ["--num_topics=4"]
    run.main([f"--config={request.param}", f"--output={folder / 'out'}", *flags, *own])
    return request.param, folder, flags


def test_odd_documents_shift_no_row_and_a_long_one_is_read_to_its_end(ran, themed):
    kind, folder, _ = ran
    rows = table(folder / "out/documents.csv")
    assert [row["id"] for row in rows] == [f"é{row:04}" for row in range(1200 + len(ODD))]
    assert rows[0]["label"] == rows[12]["label"] == ""
    labels = [row["label"] for at, row in enumerate(rows) if at not in ODD]
    stars = np.array(labels)[np.array(themed.themes) == "astronomy"]
    assert (stars == rows[9]["label"]).mean() > 0.95
    if kind == "cate":
        metrics = json.loads((folder / "out/metrics.json").read_text(encoding="utf-8"))
        assert metrics["categories"]["Sport"]["mentions"]["WORLD CUP"] > 100


def test_apply_gives_the_runs_own_rows(ran):
    _, folder, flags = ran
    apply.main([f"--model={folder / 'out/model'}", f"--output={folder / 'again'}", *flags])
    pairs = zip(*(table(folder / name / "documents.csv") for name in ("out", "again")), strict=True)
    assert all(first.items() <= second.items() for first, second in pairs)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such a name")
def test_numbered_labels_and_a_file_name_in_latin_1(themed, tmp_path):
    corpus, numbers = tmp_path / "caf\udce9.csv", np.unique(themed.themes, return_inverse=True)[1]
    corpus.write_text("text,y\n" + "".join(map("{},{}\n".format, themed.texts, numbers)))
    flags = [f"--corpus={corpus}", f"--output={tmp_path}", "--label_column=y", "--num_topics=4"]
    run.main(["--config=seanmf", "--noprogress", *flags])
    metrics = json.loads((tmp_path / "metrics.json").read_text(encoding="utf-8"))
    assert metrics["source"]["path"] == str(corpus) and (tmp_path / "report.html").is_file()
    assert metrics["scores"]["nmi"] > 0.9 and "micro_f1" not in metrics["scores"]


@pytest.fixture(scope="module")
def twins(fitted, themed, tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("twins"), seanmf_jax.fit(themed.texts, 4)
    fitted.save(folder / "cate")
    model.save(folder / "seanmf")
    return fitted, cate_jax.load(folder / "cate"), model, seanmf_jax.load(folder / "seanmf")


@settings(derandomize=True, deadline=None, max_examples=10)
@given(texts=st.lists(st.lists(st.sampled_from(WORDS)).map(" ".join), min_size=3, max_size=3))
def test_a_loaded_model_predicts_any_text_as_the_saved_one(twins, texts):
    cate, loaded_cate, seanmf, loaded_seanmf = twins
    np.testing.assert_equal(loaded_cate.predict(texts).table(), cate.predict(texts).table())
    np.testing.assert_equal(loaded_seanmf.transform(texts), seanmf.transform(texts))
