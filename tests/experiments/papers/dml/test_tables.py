import csv
import statistics
import sys

import pytest

from experiments.papers.dml import trials
from experiments.papers.dml.options import Options
from experiments.papers.dml.sample import samples, split_words
from experiments.tables import main
from topic_core import InputError

SETTINGS = {"dataset": "tagmynews", "documents": 60, "topics": 4, "rounds": 1, "seeds": 2}


@pytest.fixture(scope="module")
def folder(themed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dml")
    rows = zip(themed.themes[:100], themed.texts, strict=False)
    own = (
        (theme, " ".join(w for w in text.split() if w in themed.terms[theme]))
        for theme, text in rows
    )
    (folder / "docs.tsv").write_text("label\ttext\n" + "".join(f"{a}\t{b}\n" for a, b in own))
    return folder


def table(name, folder, **changes):
    paths = {"data_dir": folder, "cache_dir": folder / "cache", "output": folder / "out"}
    main(
        [
            f"--{flag}={value}"
            for flag, value in ({"table": name} | SETTINGS | paths | changes).items()
        ]
    )
    with (folder / "out" / f"{name}.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_words_keep_their_case_and_inner_hyphens():
    assert split_words("A/B -- semi-final, 2-day (C#) 64") == ["AB", "semi-final", "day", "C"]


def test_statistics_count_the_first_rows(folder, capsys):
    (row,) = table("dml_statistics", folder)
    lines = (folder / "docs.tsv").read_text().splitlines()[1:61]
    words = [word for line in lines for word in line.split()[1:]]
    assert (row["Terms"], row["Held out"], row["Labels"]) == (str(len(set(words))), "40", "4")
    assert float(row["Length"]) == pytest.approx(len(words) / 60, abs=1e-3)
    assert "may not be the paper's" in capsys.readouterr().out
    with pytest.raises(InputError, match="some must be held out"):
        table("dml_statistics", folder, documents=100)


def test_coherence_is_the_mean_and_spread_of_the_seeds(folder):
    rows = {row["Method"]: row for row in table("dml_coherence", folder)}
    options = Options(**SETTINGS, data_dir=str(folder))
    (sample,) = samples(options, {"tagmynews": 0})
    scores = [trial["PMI"] for trial in trials.trials(sample, "DML-SeaNMF", options)]
    ours = rows.pop("DML-SeaNMF")
    assert float(ours["PMI"]) == pytest.approx(statistics.mean(scores), abs=1e-3)
    assert float(ours["PMI sd"]) == pytest.approx(statistics.stdev(scores), abs=1e-3)
    assert (ours["Paper max"], ours["L"]) == ("3.374", "full")
    del rows["SeaNMF, alpha 0.001"]  # the others all start from SeaNMF's topics
    assert all(float(row["PMI"]) >= float(rows["SeaNMF"]["PMI"]) for row in rows.values())


def test_baselines_find_the_themes_or_say_what_they_lack(folder, monkeypatch):
    rows = table("dml_methods", folder)
    assert [row["Method"] for row in rows][:2] == ["LDA", "NMF"]
    assert all(float(row["Held-out NPMI"]) > 0.1 for row in rows if not row.get("Note"))
    monkeypatch.setitem(sys.modules, "tomotopy", None)
    assert "needs tomotopy" in table("dml_methods", folder, seeds=3)[0]["Note"]
    with pytest.raises(InputError, match="only for tagmynews and stackoverflow"):
        table("dml_methods", folder, dataset="trec")


def test_classification_scores_the_weights_against_the_labels(folder):
    assert float(table("dml_classification", folder)[0]["F"]) > 0.9
    assert trials.classification([[0.5, 0.5]] * 60, list("abc") * 20, 0)["F"] < 0.4


def test_topics_stand_beside_the_papers(folder):
    sport = table("dml_topics", folder)[1]
    assert "league" in sport["Ours"].split(", ")  # the one term that the made-up corpus shares
    assert (sport["Paper"][:18], float(sport["Shared"])) == ("league, basketball", 1)
