import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from experiments import apply, ask, benchmark, run
from experiments.cli.inputs import Inputs
from experiments.cli.options import FileOptions, RunOptions
from experiments.configs import config_names, read_config
from experiments.datasets import load_dataset
from topic_core import InputError, Timer

QUICK = ["--dimension=24", "--epochs=8"]
ROOT = Path(__file__).parents[2]


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def command(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, cwd=ROOT)


@pytest.fixture(scope="module")
def corpus(themed, tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "docs.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerows([["key", "theme", "text"], ["=1+1", "", ""]])
        writer.writerows(zip(range(len(themed.texts)), themed.themes, themed.texts, strict=True))
    return path


@pytest.fixture(scope="module")
def output(corpus):
    folder = corpus.parent / "out"
    flags = [f"--corpus={corpus}", f"--output={folder}", "--label_column=theme", "--id_column=key"]
    run.main(
        ["--config=cate", "--categories=Football,cooking,astronomy", "--export", *flags, *QUICK]
    )
    return folder


def test_the_folder_holds_what_fit_gives(output, fitted):
    assert json.loads((output / "topics.json").read_text()) == fitted.topics
    rows = table(output / "documents.csv")
    assert ",".join(rows[0]) == "row,label,confidence,in_scope,terms,categories,nearest,id"
    assert [row["label"] for row in rows] == ["", *fitted.documents.labels]
    assert [(row["row"], row["id"]) for row in rows[:2]] == [("0", "'=1+1"), ("1", "0")]
    words = table(output / "words.csv")
    assert float(words[0]["specificity"]) == pytest.approx(
        fitted.specificity(words[0]["term"]), abs=1e-3
    )
    metrics = json.loads((output / "metrics.json").read_text())
    assert metrics["scores"]["macro_f1"] > 0.98 and metrics["settings"]["dimension"] == 24
    assert {"read", "compile", "train", "total"} <= set(metrics["seconds"])
    assert metrics["tokens"] > 36_000 and metrics["device"] and metrics["versions"]["jax"]
    assert (output / "export/word_vectors.txt").is_file()


def test_a_folder_gives_ids_and_f1_says_what_it_leaves_out(output, tmp_path, capsys):
    files = {"cooking/a.txt": "oven flour", "other/b.txt": "goal keeper", "other/c.txt": "comet"}
    for name, text in files.items():
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    flags = [f"--model={output / 'model'}", f"--corpus={tmp_path / 'in'}", "--label_column=folder"]
    apply.main([*flags, f"--output={tmp_path / 'out'}"])
    assert [row["id"] for row in table(tmp_path / "out/documents.csv")] == list(files)
    said = capsys.readouterr().out
    assert "on all 3 rows" in said and "the 1 rows whose label is one name" in said
    assert "label 'Football' or 'astronomy'" in said


def test_apply_repeats_the_labels_and_spares_the_model(output, corpus, tmp_path):
    flags = [f"--model={output / 'model'}", f"--corpus={corpus}", "--id_column=key"]
    apply.main([*flags, f"--output={tmp_path}", "--embed"])
    assert np.load(tmp_path / "vectors.npy").shape == (1201, 24)
    assert table(tmp_path / "documents.csv") == table(output / "documents.csv")
    with pytest.raises(InputError, match="would remove the model"):
        apply.main([*flags, f"--output={output}"])


def test_ask_writes_new_topics_and_prints_answers(output, tmp_path, capsys, themed):
    flags = [f"--model={output / 'model'}", f"--output={tmp_path / 'a'}"]
    ask.main(
        [*flags, "--nearest=comet", "--documents=cooking", "--propose=1", "--expand=mast,keel"]
    )
    printed = capsys.readouterr().out
    assert all(s in printed for s in ("Nearest to comet", "Like mast", "  row ", "no name covers"))
    assert not (tmp_path / "a").exists()
    ask.main([*flags, "--add=sailing", "--reject=keel"])
    topics = json.loads((tmp_path / "a/topics.json").read_text())
    assert set(topics["sailing"]) <= themed.terms["sailing"] - {"keel"}
    assert table(tmp_path / "a/documents.csv")[0]["id"] == "'=1+1"
    (tmp_path / "tree.txt").write_text(
        "Outdoors > football\n\nOutdoors > sailing\ncooking\nastronomy\n"
    )
    ask.main([flags[0], f"--tree={tmp_path / 'tree.txt'}", f"--output={tmp_path / 'b'}"])
    assert "Outdoors > sailing" in {row["label"] for row in table(tmp_path / "b/documents.csv")}
    assert "Known labels" in (tmp_path / "b/report.html").read_text(encoding="utf-8")
    scores = json.loads((tmp_path / "b/metrics.json").read_text())["scores"]
    assert scores["documents_labelled_with_a_name"] == len(themed.texts)
    assert scores["macro_f1"] > 0.9


def test_ask_scores_new_names_by_the_runs_labels(output, tmp_path, themed):
    flags = ["--drop=cooking", "--add=boats: sailing", "--label_values=boats: sailing"]
    ask.main([f"--model={output / 'model'}", f"--output={tmp_path}", *flags])
    names = list(json.loads((tmp_path / "topics.json").read_text()))
    scores = json.loads((tmp_path / "metrics.json").read_text())["scores"]
    assert "cooking" not in names and names[-1] == "boats"
    expected = sum(theme != "cooking" for theme in themed.themes)
    assert scores["documents_labelled_with_a_name"] == expected and scores["macro_f1"] > 0.9


def test_ids_travel_with_their_own_model_alone(output, fitted, tmp_path):
    def recalled():
        inputs = Inputs(FileOptions(), RunOptions(), Timer())
        inputs.recall_columns(tmp_path / "moved")
        return inputs.ids

    shutil.copytree(output / "model", tmp_path / "moved")
    assert recalled()[:3] == ["=1+1", "0", "1"]
    fitted.save(tmp_path / "moved")
    assert recalled() is None


def test_a_config_file_sets_flags_and_flags_override_it(corpus, tmp_path, capsys):
    settings = (
        'categories = ["Football", "cooking: garlic, oven", "astronomy"]\nnum_terms = 5\nseed = 9\n'
    )
    (tmp_path / "mine.toml").write_text(settings)
    flags = [f"--corpus={corpus}", f"--output={tmp_path}", "--seed=0", "--encoder=none", *QUICK]
    run.main([f"--config={tmp_path / 'mine.toml'}", *flags])
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert (metrics["settings"]["num_terms"], metrics["settings"]["seed"]) == (5, 0)
    assert list(metrics["categories"]["cooking"]["mentions"]) == ["cooking", "garlic", "oven"]
    printed = capsys.readouterr()
    assert printed.out.startswith("Football (") and "Training" not in printed.out
    assert printed.err.index("| garlic") < printed.err.index("Training")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--config=nope"], "one of: .*sotu_topics"),
        (["--epoks=3"], "Did you mean: epochs"),
        (["--epochs=many"], "epochs must be a whole number"),
        (["--num_topics=3"], "cate has no setting num_topics"),
        (["--categories=united", "states"], "quotes"),
        (["--categories=names.txt"], "does not exist"),
        (["--categories="], "needs category names"),
        (["--corpus="], "No corpus"),
        (["--label_column=text"], "names the text column"),
        (["--label_column=nope"], "no column named 'nope'"),
        (["--config=nyt_topic"], "--data_dir"),
        (["--categories=cooking", "--categories=sailing"], "more than once"),
        (["--progress", "--noprogress"], "more than once"),
        (["--output=~no-such-user/x"], "names no user"),
        (["--categories=cooking: oven, sailing: Oven"], "'oven' is given twice"),
        (["--categories=cooking, sailingg"], "'sailingg' looks like a typing error"),
        (["--categories=cooking", "--encoder=own/absent"], "cannot be had"),
    ],
)
def test_mistakes_get_a_message_and_write_nothing(corpus, tmp_path, flags, message):
    usual = [f"--corpus={corpus}", "--categories=cooking", f"--output={tmp_path / 'out'}"]
    usual = [flag for flag in usual if not flags[0].startswith(flag.partition("=")[0])]
    with pytest.raises(InputError, match=message):
        run.main([*usual, *flags])
    assert not (tmp_path / "out").exists()


def test_a_users_file_in_the_way_stops_the_run_first(tmp_path):
    (tmp_path / "documents.csv").write_text("mine")
    with pytest.raises(InputError, match="not written by this command"):
        run.main(["--corpus=unread.csv", "--categories=a", f"--output={tmp_path}"])


def test_a_mistake_exits_non_zero_without_a_traceback():
    done = command("-m", "experiments.run", "--corpus=absent.csv", "--categories=a")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == "Error: absent.csv does not exist. Check the path.\n"


def test_the_demos_names_are_in_its_corpus():
    assert {"cate", "nyt_location", "nyt_topic", "yelp_food", "yelp_sentiment"} < set(
        config_names()
    )
    documents = load_dataset("sotu")
    assert len(documents.texts) == len(documents.columns["year"]) > 20_000
    for name in read_config("sotu_topics")["categories"]:
        assert sum(name in text for text in documents.texts) > 100


def test_the_benchmark_gives_the_peers_the_same_text(corpus, tmp_path, monkeypatch):
    peer = tmp_path / "peer"
    peer.write_text(f'#!/bin/sh\ncp "$2" "{tmp_path}/text"\ncp "$4" "{tmp_path}/names"\n')
    peer.chmod(0o755)
    monkeypatch.chdir(ROOT)
    flags = ["--suite=cate", f"--corpus={corpus}", "--categories=cooking, astronomy: milky way"]
    benchmark.main([*flags, f"--authors_binary={peer}", f"--output={tmp_path / 'rows.json'}"])
    *_, ours, _, gensim, authors = json.loads((tmp_path / "rows.json").read_text())["cate"]
    assert gensim["times_ours"] == pytest.approx(gensim["seconds"] / ours["seconds"])
    assert authors["program"] == "authors' C"
    assert (tmp_path / "names").read_text() == "cooking\nastronomy milky_way\n"
    assert len((tmp_path / "text").read_text().splitlines()) == 1200
