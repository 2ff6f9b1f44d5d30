"""The commands on verdicts, counts and warnings, for both models."""

import contextlib
import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest

import cate_jax
import seanmf_jax
from experiments import apply, ask, run
from topic_core import InputError

MODELS = {"cate": ["--encoder=none", "--dimension=24", "--epochs=8"], "seanmf": ["--num_topics=4"]}
NAMES = ["football", "cooking", "astronomy"]
COLUMNS = ["--id_column=key", "--group_column=year", "--label_column=truth"]
REPEATED = "cooking oven flour garlic"


def table(path):
    return pd.read_csv(path, dtype={"group": str}, keep_default_na=False)


def named(folder):
    """Return the documents' categories without unnamed topics, which no verdict here is about."""
    cells = table(folder / "documents.csv").categories
    return cells.map(lambda cell: "|".join(name for name in cell.split("|") if name in NAMES))


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text(encoding="utf-8"))


def call(command, output, *flags):
    """Run a command, and return what it printed, on one line."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        command.main([f"--output={output}", *flags])
    return " ".join(printed.getvalue().split())


def fit(model, corpus, output, *flags):
    names = f"--categories={','.join(NAMES)}"
    usual = [f"--config={model}", f"--corpus={corpus}", names, "--noprogress", *MODELS[model]]
    return call(run, output, *usual, *COLUMNS, *flags)


def write_corpus(path, texts, themes):
    """No model could guess the truth: sailing is football, and football is astronomy."""
    rows = np.arange(len(texts))
    frame = pd.DataFrame({"text": texts, "key": [f"k{row}" for row in rows]})
    frame["truth"] = pd.Series(themes).replace({"sailing": "football", "football": "astronomy"})
    frame["year"] = 2020 + rows % 2
    frame["verdict"] = frame.truth.where(rows < 150, "")
    frame.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def corpus(themed, tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "docs.csv"
    return write_corpus(path, themed.texts + [REPEATED] * 150, themed.themes + ["cooking"] * 150)


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return request.param


@pytest.fixture(scope="module")
def first(model, corpus):
    """The folder of a run without verdicts, and what it printed."""
    return corpus.parent / model, fit(model, corpus, corpus.parent / model)


def assert_counts_are_tallies(folder, corpus):
    documents, years = table(folder / "documents.csv"), table(corpus).year.astype(str)
    counts = table(folder / "counts.csv")
    assert set(counts.group) == {"", "2020", "2021"}
    for row in counts.itertuples():
        cells = documents.categories[(years == row.group) | (not row.group)]
        assert row.documents == sum(row.category in cell.split("|") for cell in cells)
    assert list(documents.label) == [cell.split("|")[0] for cell in documents.categories]


def test_a_run_says_that_it_is_unchecked_and_scores_every_row(first, corpus):
    folder, printed = first
    assert_counts_are_tallies(folder, corpus)
    assert set(table(folder / "counts.csv").estimate) == {""} and "checked" not in metrics(folder)
    scores, given = metrics(folder)["scores"], table(folder / "documents.csv").categories
    frame = table(corpus)
    for score, cells in (("f1", given), ("keyword_f1", frame.text.str.lower())):
        pairs = [(cells.str.contains(name), frame.truth == name) for name in NAMES]
        expected = np.mean([2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in pairs])
        assert scores[score] == pytest.approx(expected) and f"{expected:.3f}" in printed
    assert "on all 1,350 rows" in printed and "fill in to_check.csv" in printed


def test_warnings_are_the_same_everywhere(first, model):
    folder, printed = first
    warnings = {"cate": cate_jax, "seanmf": seanmf_jax}[model].load(folder / "model").warnings
    (repeated,) = (w for w in warnings["cooking"] if w.kind == "repeated text")
    assert REPEATED in repeated.reason
    assert metrics(folder)["warnings"] == warnings
    assert all(warning in printed for own in warnings.values() for warning in own)
    assert printed.count(" ! ") == sum(map(len, warnings.values()))
    assert repeated.reason in (folder / "report.html").read_text(encoding="utf-8")


def test_ask_learns_from_the_suggested_rows(first, corpus, tmp_path):
    (folder, _), truth = first, table(corpus).truth
    rows = table(folder / "to_check.csv")
    assert list(rows.id) == [f"k{row}" for row in rows.row]
    assert list(rows.text) == list(table(corpus).text[rows.row])
    rows.assign(categories=list(truth[rows.row])).to_csv(tmp_path / "done.csv", index=False)
    out = tmp_path / "out"
    printed = call(ask, out, f"--model={folder / 'model'}", f"--checked={tmp_path / 'done.csv'}")
    assert list(named(out)[rows.row]) == list(truth[rows.row])
    assert_counts_are_tallies(out, corpus)
    found = metrics(out)
    assert found["checked"]["rows"] == 100
    assert (rows.drawn == "at random").sum() <= found["checked"]["at_random"] < 100
    assert found["scores"]["f1"] > metrics(folder)["scores"]["f1"]
    assert "on all 1,250 unchecked rows" in printed and "90% intervals" in printed
    football = pd.read_csv(out / "counts.csv").iloc[0]
    assert football.low <= (truth == "football").sum() <= football.high
    assert set(table(out / "to_check.csv").row).isdisjoint(rows.row)


def test_a_column_in_run_and_a_file_of_ids_in_ask_agree(first, model, corpus, tmp_path):
    fit(model, corpus, tmp_path / "run", "--checked_column=verdict", "--checked_at_random")
    verdicts = table(corpus).rename(columns={"key": "id", "verdict": "categories"})
    verdicts[["id", "categories"]][::-1].to_csv(tmp_path / "ids.csv", index=False)
    flags = [f"--model={first[0] / 'model'}", f"--checked={tmp_path / 'ids.csv'}"]
    call(ask, tmp_path / "ask", *flags, "--checked_at_random")
    for name in ("documents.csv", "counts.csv", "to_check.csv"):
        pd.testing.assert_frame_equal(
            *(table(tmp_path / command / name) for command in ("run", "ask")), atol=0.01
        )
    found = metrics(tmp_path / "run")
    assert found["checked"]["at_random"] == 150 and found["scores"]["f1"] > 0.95
    assert found["checked"]["f1_before"] < found["checked"]["f1_after"]


@pytest.fixture(scope="module")
def later(themed, tmp_path_factory):
    """New documents, of which none is on cooking."""
    pairs = [pair for pair in zip(*themed.more(500, seed=5), strict=True) if pair[1] != "cooking"]
    return write_corpus(tmp_path_factory.mktemp("later") / "new.csv", *zip(*pairs, strict=True))


def test_apply_gives_the_change_against_the_models_corpus(first, later, tmp_path):
    call(apply, tmp_path, f"--model={first[0] / 'model'}", f"--corpus={later}", *COLUMNS)
    assert_counts_are_tallies(tmp_path, later)
    counts = pd.read_csv(tmp_path / "counts.csv")
    assert counts.change.notna().equals(counts.group.isna())
    counts = counts[counts.group.isna()]
    before = table(first[0] / "counts.csv").query("group == ''").set_index("category").share
    np.testing.assert_allclose(counts.model_share, before[counts.category], atol=1e-3)
    np.testing.assert_allclose(counts.change, counts.share - counts.model_share, atol=1e-3)
    assert (counts.change[counts.category == "cooking"] < -0.2).all()
    assert not (tmp_path / "model").exists()


def test_apply_learns_from_verdicts_and_saves_what_it_learned(first, later, tmp_path):
    flags = [f"--corpus={later}", "--checked_column=verdict", "--checked_at_random", *COLUMNS]
    call(apply, tmp_path / "a", f"--model={first[0] / 'model'}", *flags)
    given, truth = named(tmp_path / "a"), table(later).truth
    assert (given == truth)[:150].all() and (given == truth).mean() > 0.95
    football = pd.read_csv(tmp_path / "a/counts.csv").iloc[0]
    assert football.low <= (truth == "football").sum() <= football.high
    call(apply, tmp_path / "b", f"--model={tmp_path / 'a/model'}", f"--corpus={later}", *COLUMNS)
    assert (named(tmp_path / "b") == given)[150:].all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,categories\nk1,golf\n", "row 1 names no category: 'golf'"),
        ("id,categories\nk9999,cooking\n", "id 'k9999', which is not in the corpus"),
        ("row,categories\n1,\n", "No row is checked"),
    ],
)
def test_a_bad_verdict_stops_every_command(first, model, corpus, tmp_path, content, message):
    (tmp_path / "bad.csv").write_text(content)
    out, flags = (
        tmp_path / "out",
        [f"--checked={tmp_path / 'bad.csv'}", f"--model={first[0]}/model"],
    )
    for command in (
        lambda: fit(model, corpus, out, flags[0]),
        lambda: call(ask, out, *flags),
        lambda: call(apply, out, *flags, f"--corpus={corpus}", *COLUMNS),
    ):
        with pytest.raises(InputError, match=message):
            command()
        assert not out.exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--checked=a.csv", "--checked_column=verdict"], "not both"),
        (["--checked_at_random"], "needs --checked"),
        (["--checked_column=nope"], "no column named 'nope'"),
    ],
)
def test_flags_that_do_not_fit_get_a_message(corpus, tmp_path, flags, message):
    with pytest.raises(InputError, match=message):
        fit("cate", corpus, tmp_path, *flags)


@pytest.mark.parametrize("model", ["seanmf"], indirect=True)
def test_ask_says_what_a_seanmf_model_cannot_do(first, tmp_path):
    shutil.copytree(first[0] / "model", tmp_path / "moved")
    for flag, message in (("--add=golf", "needs a CatE model"), ("--checked=a.csv", "no text")):
        with pytest.raises(InputError, match=message):
            call(ask, tmp_path / "out", f"--model={tmp_path / 'moved'}", flag)
