import csv
import json

import pytest

import cate_jax
from experiments import run
from topic_core import InputError


@pytest.fixture
def flags(themed, tmp_path):
    (tmp_path / "texts.txt").write_text("\n".join(themed.texts))
    (tmp_path / "pairs.csv").write_text("hypernym,hyponym\nbarm,keel\ndilp,comet\nbarm,zzz\n")
    return ["--config=bless", f"--pairs={tmp_path / 'pairs.csv'}", f"--output={tmp_path / 'out'}"]


def results(folder):
    with (folder / "pairs.csv").open(newline="") as file:
        return list(csv.DictReader(file)), json.loads((folder / "metrics.json").read_text())


def test_bless_trains_on_a_corpus_and_reports_every_method(flags, tmp_path, capsys):
    run.main([*flags, f"--corpus={tmp_path / 'texts.txt'}", "--dimension=24", "--epochs=8"])
    rows, metrics = results(tmp_path / "out")
    assert [row["general_by_kappa"] for row in rows] == ["barm", "dilp", ""]
    assert set(metrics["scores"]) == {"kappa", "frequency", "slqs", "vec_norm", "coverage"}
    assert metrics["scores"]["kappa"] == 1
    assert "2 of 3 pairs" in capsys.readouterr().out


def test_bless_uses_a_saved_model_without_a_corpus(flags, fitted, tmp_path):
    fitted.save(tmp_path / "model")
    run.main([*flags, f"--saved_model={tmp_path / 'model'}", "--novec_norm"])
    rows, metrics = results(tmp_path / "out")
    assert float(rows[0]["first_kappa"]) == pytest.approx(fitted.specificity("keel"), abs=1e-3)
    assert "train" not in metrics["seconds"]
    assert list(metrics["skipped"]) == ["vec_norm"]


def test_useless_pairs_are_refused_before_training(flags, tmp_path, monkeypatch):
    monkeypatch.setattr(cate_jax, "embed", lambda *_, **__: pytest.fail("Training started."))
    (tmp_path / "pairs.csv").write_text("zzz,keel\n")
    with pytest.raises(InputError, match="No pair has both words"):
        run.main([*flags, f"--corpus={tmp_path / 'texts.txt'}"])
