"""The CatE paper's tables, through their command."""

import csv
import subprocess
import sys

import pytest

import cate_jax
from cate_jax.config import PAPER_SETTINGS
from experiments.papers.cate.baselines import bert, etm
from experiments.papers.cate.tables import labelling
from experiments.papers.cate.tables.ablation import variants
from experiments.papers.cate.task import Task
from experiments.papers.extras import require
from experiments.papers.table import TABLES, Table
from experiments.papers.table_files import markdown, write_tables
from experiments.tables import main
from topic_core import InputError
from topic_core.labelling import LabelSettings


@pytest.fixture(scope="module")
def folder(themed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    labels = [{"football": "soccer|sport"}.get(theme, theme) for theme in themed.themes]
    rows = map("\t".join, zip(["theme", *labels], ["text", *themed.texts], strict=True))
    (folder / "docs.tsv").write_text("\n".join(rows))
    (folder / "pairs.csv").write_text("hypernym,hyponym\nbarm,keel\ndilp,comet\nbarm,zzz\n")
    return folder


@pytest.fixture
def table(folder, tmp_path, monkeypatch):
    """Runs a table, and returns the rows of its CSV by their first cell."""
    monkeypatch.setattr(etm, "STEPS", 150)

    def make(name, file="", **changes):
        flags = {
            "corpus": folder / "docs.tsv",
            "label_column": "theme",
            "categories": "Football,cooking,astronomy",
            "label_values": "football: soccer | sport",
            "cache_dir": folder / "cache",
            "output": tmp_path,
            "dimension": 24,
            "epochs": 8,
            "sweeps": 50,
        } | changes
        main([f"--table={name}", *(f"--{flag}={value}" for flag, value in flags.items())])
        with (tmp_path / f"{name}{file}.csv").open(encoding="utf-8-sig", newline="") as written:
            return {next(iter(row.values())): row for row in csv.DictReader(written)}

    return make


def test_corpus_statistics(table, themed):
    named = sum(theme != "sailing" for theme in themed.themes)
    assert table("cate_corpus")["1200"]["In one category"] == str(named)
    cooking = table("cate_corpus", "-categories")["cooking"]
    assert int(cooking["Documents"]) == themed.themes.count("cooking")
    assert int(cooking["Mentions"]) == sum("cooking" in text for text in themed.texts)


def test_every_method_finds_plain_themes_and_is_fitted_once(table, themed, capsys):
    rows = table("cate_mining", topic_multiples=2, paper_task="Yelp-Food", peer_epochs=40)
    assert len(rows) == 7 and float(rows["TWE"]["Paper's MACC"]) == 0.688
    for method, row in rows.items():
        assert float(row["Label precision"]) >= 0.7 and "MACC" not in row, method
    assert "| Seeded LDA | 6 |" in capsys.readouterr().out

    terms = table("cate_terms", topic_multiples=2, show="cooking", peer_epochs=40)
    assert "Fitting" not in capsys.readouterr().err
    assert list(terms["CatE"]) == ["Method", "cooking"]
    assert set(terms["CatE"]["cooking"].split(", ")) < themed.terms["cooking"]


def test_judgements_give_macc_and_marks_without_labels(table, themed, tmp_path):
    votes = "".join(f"{term}\tcooking\tnone\tnone\n" for term in themed.terms["cooking"])
    (tmp_path / "votes.tsv").write_text(f"Term\tA\tB\tC\n{votes}")
    flags = {"judgements": tmp_path / "votes.tsv", "methods": "cate", "label_column": ""}
    row = table("cate_mining", **flags)["CatE"]
    assert (row["MACC"], row["Unjudged"]) == ("0.3333", "0.6667") and "Label precision" not in row
    row = table("cate_terms", **flags)["CatE"]
    assert (row["cooking"].count("(×)"), row["astronomy"].count("(×)")) == (5, 0)


def test_a_missing_package_is_a_skipped_row(table, monkeypatch):
    monkeypatch.setitem(sys.modules, "tomotopy", None)
    rows = table("cate_mining", methods="lda,cate", cache_dir="")
    assert rows["LDA"]["Note"] == "skipped: it needs tomotopy; install cate-jax[baselines]"
    assert (rows["LDA"]["Coherence"], rows["LDA"]["Paper's coherence"]) == ("", "0.027")
    assert float(rows["CatE"]["Label precision"]) == 1


def test_westclass_on_each_kind_of_vectors(table, monkeypatch):
    monkeypatch.setattr(bert, "require", lambda name, extra: require(f"no_{name}", extra))
    rows = table(
        "cate_classification", max_refreshes=1, peer_epochs=40, methods="fasttext,bert,cate"
    )
    assert "it needs no_torch; install cate-jax[bert]" in rows.pop("BERT")["Note"]
    assert [float(row["Macro-F1"]) > 0.9 for row in rows.values()] == [True, True]


def test_entailment_direction(table, folder, capsys):
    rows = table("cate_entailment", pairs=folder / "pairs.csv", peer_epochs=40)
    assert list(rows) == ["Frequency", "SLQS", "Vec-Norm", "CatE"]
    assert all(row["Accuracy"] for row in rows.values()) and float(rows["CatE"]["Accuracy"]) == 1
    assert "2 of 3 pairs" in capsys.readouterr().out


def test_the_ablation_follows_the_papers_settings(monkeypatch):
    monkeypatch.setitem(PAPER_SETTINGS, "window", 7)
    default, rows = cate_jax.Config(), variants(cate_jax.Config())
    assert rows["window"] == {"window": 7}
    assert cate_jax.Config(**rows.pop("paper")) == cate_jax.Config.paper()
    differing = {name for name, value in PAPER_SETTINGS.items() if getattr(default, name) != value}
    assert set().union(*rows.values()) == differing | {"seed"}


def test_a_row_of_the_ablation_that_fails_costs_only_itself(table, folder, monkeypatch):
    def fit(task, config, real=Task.fit):
        if config.optimiser == "sgd":
            raise InputError("Training diverged.")
        return real(task, config)

    monkeypatch.setattr(Task, "fit", fit)
    rows = table("cate_ablation", methods="defaults,optimiser", pairs=folder / "pairs.csv")
    assert float(rows["defaults"]["Macro-F1"]) > 0.95 and float(rows["defaults"]["Entailment"]) == 1
    assert rows["optimiser"]["Note"] == "failed: Training diverged."


@pytest.mark.parametrize(
    ("name", "flags", "cause"),
    [
        ("cate_tables", {}, "The tables are"),
        ("cate_mining", {"label_values": ""}, "'Football' as its only label"),
        ("cate_mining", {"methods": "lsa"}, "no row 'lsa'"),
        ("cate_mining", {"topic_multiples": "0"}, "whole numbers"),
        ("cate_terms", {"show": "sailing"}, "none of: Football"),
        ("cate_classification", {"label_column": ""}, "--label_column"),
        ("cate_ablation", {"categories": "cooking"}, "two names or more"),
    ],
)
def test_mistakes_are_refused_before_any_fit(table, capsys, name, flags, cause):
    with pytest.raises(InputError, match=cause):
        table(name, cache_dir="", **flags)
    assert "Fitting" not in capsys.readouterr().err


def test_a_users_file_is_never_replaced(table, tmp_path):
    (tmp_path / "cate_corpus.md").write_text("mine")
    with pytest.raises(InputError, match="not written by this command"):
        table("cate_corpus")


def test_text_stays_text_in_both_files(tmp_path):
    table = Table("t", [{"term": "=a|<b>\n*c*", "score": -0.0001}, {"term": "top_k", "n": 1200}])
    assert markdown(table).splitlines()[3:] == [
        "| --- | ---: | ---: |",
        r"| =a\|\<b\> \*c\* | 0.000 |  |",
        "| top_k |  | 1,200 |",
    ]
    write_tables(tmp_path, "cate_t", [table])
    with (tmp_path / "cate_t.csv").open(encoding="utf-8-sig", newline="") as file:
        assert next(csv.DictReader(file))["term"].startswith("'=a")


def test_help_lists_every_table_without_heavy_imports():
    code = "import sys; from experiments.tables import main; main(['--help'])"
    code += "; assert not {'jax', 'numpy'} & set(sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert all(name in done.stdout for name in TABLES)


def test_the_labelling_table_has_a_row_for_each_setting(table, tiny_encoder):
    assert set(vars(LabelSettings())) <= set(labelling.LABELLING)
    names = ["nearest name", "defaults", "random vectors", "no encoder", "closeness_weight"]
    rows = table("cate_labelling", encoder=tiny_encoder, methods=",".join(names))
    assert list(rows) == names and rows["closeness_weight"]["Set to"] == "closeness_weight=0.0"
    assert all(float(row["Macro-F1"]) > 0.9 for row in rows.values())
