import collections
import csv
import json
import math

import pytest

from experiments import apply, run
from experiments.benchmarks import BenchmarkOptions, seanmf, seanmf_solvers, seanmfscale
from seanmf_jax import TEXT_SETTINGS, Config
from topic_core import InputError, build_corpus


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def texts():
    return seanmfscale.generate_texts(500, 300, themes=3)


def test_the_demo_finds_real_themes_and_spreads_long_documents_over_them(tmp_path, capsys):
    run.main(["--config=sotu_seanmf", f"--output={tmp_path}"])
    topics = read_json(tmp_path / "topics.json")
    for pair in ({"gold", "silver"}, {"navy", "ships"}, {"health", "care"}):
        assert any(pair <= set(terms) for terms in topics.values())
    sizes = collections.Counter(row["label"] for row in rows(tmp_path / "documents.csv"))
    assert all(0.005 < sizes[name] / sizes.total() < 0.3 for name in topics)
    assert ", ".join(topics["0"]) in capsys.readouterr().out


def test_apply_gives_the_weights_of_the_run(texts, tmp_path):
    (tmp_path / "texts.txt").write_text("\n".join([texts[0], "", *texts[1:]]))
    corpus, out = f"--corpus={tmp_path / 'texts.txt'}", tmp_path / "out"
    flags = ["--num_topics=3", "--alpha=0.05", "--categories=first: w0", "--all_weights"]
    run.main(["--config=seanmf", corpus, f"--output={out}", *flags])
    apply.main([f"--model={out / 'model'}", corpus, f"--output={tmp_path / 'new'}"])

    documents = rows(out / "documents.csv")
    assert documents == rows(tmp_path / "new" / "documents.csv")
    columns = ["row", "label", "confidence", "in_scope", "categories", "nearest", "weight_first"]
    assert list(documents[0])[:7] == columns
    assert [row["row"] for row in documents if not row["label"]] == ["1"]
    assert list(rows(out / "words.csv")[0]) == ["term", "count", "topic"]
    metrics = read_json(out / "metrics.json")
    assert (metrics["alpha"], metrics["tokens"]) == (0.05, 4000)
    assert {"read", "compile", "train", "total"} <= set(metrics["seconds"])


def test_dml_seanmf_reads_the_authors_files_and_records_its_verdict(tmp_path, capsys):
    (tmp_path / "vocab.txt").write_text("ant 4\nbee 4\ncat 4\ndog 4\n")
    (tmp_path / "doc_term_mat.txt").write_text("0 1\n1 0\n0 1 0 1\n2 3\n3 2\n2 3 2 3\n")
    flags = [f"--corpus={tmp_path / 'doc_term_mat.txt'}", f"--output={tmp_path / 'out'}"]
    flags += ["--config=dml_seanmf", "--num_topics=2"]
    with pytest.raises(InputError, match="--vocabulary"):
        run.main(flags)
    run.main([*flags, f"--vocabulary={tmp_path / 'vocab.txt'}"])
    topics = read_json(tmp_path / "out" / "topics.json").values()
    assert sorted(map(sorted, topics)) == [["ant", "bee"], ["cat", "dog"]]
    refinement = read_json(tmp_path / "out" / "metrics.json")["refinement"]
    assert refinement["rule"] == "held_out"
    assert refinement["summary"] in capsys.readouterr().out


def test_both_solvers_of_the_benchmark_reach_its_goal(texts):
    matrix = seanmf.stacked_matrix(build_corpus(texts, TEXT_SETTINGS), Config())
    row = next(seanmf_solvers.race_scikit_learn(matrix, BenchmarkOptions(num_topics=3), ""))
    assert "skipped" not in row
    assert math.isfinite(row["our_milliseconds"])
