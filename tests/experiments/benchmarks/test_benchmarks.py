import pytest

import cate_jax
from experiments.benchmarks import BenchmarkOptions, calls, features, loops
from topic_core import InputError


@pytest.fixture
def options(themed, tmp_path):
    (tmp_path / "source.txt").write_text("\n".join(themed.texts))
    names = "cooking, football, absent"
    return BenchmarkOptions(corpus=str(tmp_path / "source.txt"), categories=names, num_topics=4)


def test_every_call_runs_on_a_resampled_corpus(options, fitted, tmp_path):
    names = features._write_corpus(options, tmp_path / "texts.txt", 20_000)
    assert names == ["cooking", "football"]
    texts = (tmp_path / "texts.txt").read_text().splitlines()
    cate_jax.fit(texts, names, fitted.config, progress=False).save(tmp_path / "cate" / "model")
    rows = {row["feature"]: row for row in calls.time_calls(tmp_path, names, topics=0)}
    assert {"read_documents", "remine", "predict", "save_report", "save", "load"} < set(rows)
    assert (tmp_path / "report.html").is_file() and (tmp_path / "saved" / "model.json").is_file()


def test_a_loop_is_set_against_the_nearer_limit(options):
    limits, *rows = loops.run(options)
    assert [row["loop"] for row in rows] == ["CatE step", "sparse product", "text to tokens"]
    for row in rows:
        shares = [row[rate] / limits[rate] for rate in ("GFLOPS", "GB_a_second")]
        assert row["share_of_the_nearer_limit"] == max(shares) > 0


def test_sizes_are_checked_before_any_work():
    assert BenchmarkOptions(words="1e4, 2500").word_counts() == [10_000, 2500]
    with pytest.raises(InputError, match="--words"):
        BenchmarkOptions(words="many")
