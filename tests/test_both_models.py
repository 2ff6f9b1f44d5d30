"""CatE and SeaNMF take the same inputs, and give the same kind of result."""

import inspect
import json
import os
import pickle
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

import cate_jax
import seanmf_jax
from topic_core import Labelling, TopicResult, TopicWarning, build_corpus

NAMES = ["sailing", "football", "cooking", "astronomy"]
CATE = {"encoder": "none", "dimension": 24, "epochs": 8}
NEW = ["goal keeper referee", "", "garlic butter oven"]


@pytest.fixture(scope="module", params=[cate_jax, seanmf_jax], ids=lambda p: p.__name__)
def package(request):
    return request.param


def fit(package, texts, **more):
    settings = CATE if package is cate_jax else {"num_topics": 4}
    return package.fit(texts, categories=NAMES, progress=False, **settings | more)


@pytest.fixture(scope="module")
def frame(themed):
    """A table that has been shuffled and filtered, so that its index is not its positions."""
    return pd.DataFrame({"text": themed.texts, "theme": themed.themes}).sample(900, random_state=0)


@pytest.fixture(scope="module")
def fresh(package, frame):
    return fit(package, frame.text)


@pytest.fixture(scope="module", params=["fitted", "loaded", "unpickled"])
def result(request, package, fresh, tmp_path_factory):
    if request.param == "loaded":
        fresh.save(folder := tmp_path_factory.mktemp("model"))
        return package.load(folder)
    return fresh if request.param == "fitted" else pickle.loads(pickle.dumps(str(fresh) and fresh))


def test_topics_and_their_terms(package, result, fresh):
    assert type(result) is package.Result and isinstance(result, TopicResult)
    assert result.topics == fresh.topics and list(result.topics) == NAMES
    assert result.top_terms("Cooking") == result.topics["cooking"]
    assert result.top_terms("cooking", 3) == result.topics["cooking"][:3]
    assert len(set(result.top_terms("cooking", 11))) == 11
    assert str(result) == str(fresh)
    with pytest.raises(package.InputError, match="There are: sailing"):
        result.top_terms("golf")


def test_documents_and_predictions_are_of_one_kind(result, frame):
    again, new = result.predict(frame.text), result.predict(NEW)
    assert type(result.documents) is type(again) is Labelling
    assert again.labels == result.documents.labels
    np.testing.assert_allclose(again.probabilities, result.documents.probabilities, atol=1e-6)
    assert new.labels == list(new) == ["football", "", "cooking"] == new
    assert new.probabilities.shape == (3, 4) and new.confidence[1] == new.in_scope[1] == 0
    assert len(result.predict([])) == 0


def test_frames_keep_the_index_of_a_series(result, fresh, frame):
    for labelled in (
        result.to_frame("documents"),
        pd.DataFrame(result.documents.table()),
        result.predict(frame.text[::-1]).to_frame(),
    ):
        joined = frame.join(labelled)
        assert (joined.label == joined.theme).mean() > 0.97
    topics = result.to_frame()
    assert [set(frame.theme[rows]) for rows in topics.best_index] == [{name} for name in NAMES]
    for table in ("topics", "terms", "documents", "words"):
        pd.testing.assert_frame_equal(result.to_frame(table), fresh.to_frame(table))


def test_an_index_of_names_is_kept_and_never_saved(package, frame, tmp_path):
    texts = frame.text.rename(lambda row: f"person{row}@example.org")
    result = fit(package, texts)
    assert result.to_frame("documents").index.equals(texts.index)
    result.save(tmp_path)
    assert not any(b"example.org" in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())


def test_figures_and_the_report(result, frame, tmp_path):
    for figure in ("sizes", "terms", "map", "training", "confusion"):
        assert result.plot(figure, labels=frame.theme).axes
    result.save_report(tmp_path / "bare.html")
    result.save_report(tmp_path / "quoting.html", frame.text)
    bare, quoting = (
        re.sub("</?mark[^>]*>", "", f.read_text("utf-8")) for f in sorted(tmp_path.iterdir())
    )
    assert result.topics["cooking"][0] in bare
    assert frame.text.iloc[result.to_frame().best_rows[0][0]] in quoting


def test_warnings_are_values_and_the_same_everywhere(package, themed, tmp_path):
    rare = [f"quokka wombat numbat marsupial {word}" for word in themed.terms["cooking"]][:6]
    settings = CATE if package is cate_jax else {"num_topics": 5}
    fitted = package.fit(
        themed.texts + rare, categories=[*NAMES, "quokka"], progress=False, **settings
    )
    fitted.save(tmp_path)
    for result in (fitted, package.load(tmp_path)):
        (few,) = (w for w in result.warnings["quokka"] if w.kind == "few documents")
        assert isinstance(few, TopicWarning) and few.reason in few and few.remedy
        assert result.warnings == fitted.warnings
        assert few in " ".join(str(result).split()) and few in json.dumps(
            result.metrics(), ensure_ascii=False
        )
        assert few.reason in result._repr_html_()


def test_the_same_inputs_and_defaults(package, fresh, frame):
    assert inspect.signature(package.fit).parameters["progress"].default is True
    texts = frame.text.tolist()
    for given in (iter(texts), tuple(texts), np.array(texts)):
        assert fit(package, given).topics == fresh.topics
    vectorizer = CountVectorizer()
    counted = fit(
        package, vectorizer.fit_transform(texts), terms=vectorizer.get_feature_names_out()
    )
    assert (np.array(counted.documents.labels) == frame.theme).mean() > 0.97
    assert counted.predict(vectorizer.transform(NEW)) == ["football", "", "cooking"]
    built = build_corpus(frame.text)
    assert fit(package, built).to_frame("documents").index.equals(frame.index)
    assert fresh.predict(built) == fresh.documents
    for wrong in ("one text", frame, vectorizer.transform(texts)):
        with pytest.raises(package.InputError):
            fit(package, wrong)


@pytest.fixture
def estimator(package):
    return (
        cate_jax.CatE(NAMES, **CATE)
        if package is cate_jax
        else seanmf_jax.SeaNMF(4, categories=NAMES)
    )


def test_the_estimator_is_the_model(estimator, fresh, frame):
    with pytest.raises(NotFittedError):
        estimator.predict(NEW)
    fitted = clone(estimator).fit(frame[["text"]], ["never seen"] * len(frame))
    assert fitted.result_.topics == fresh.topics
    assert fitted.predict(NEW).tolist() == ["football", "", "cooking"]
    assert fitted.get_feature_names_out().tolist() == NAMES
    np.testing.assert_array_equal(fitted.transform(NEW), fresh.transform(NEW))
    shares = fitted.predict_proba(NEW)
    np.testing.assert_allclose(shares.sum(1), 1)
    assert fitted.classes_[shares.argmax(1)][::2].tolist() == ["football", "cooking"]
    assert fitted.set_output(transform="pandas").transform(frame.text).index.equals(frame.index)


def test_the_estimator_in_pipelines_and_searches(estimator, frame):
    texts, themes = frame.text, frame.theme
    for steps in (
        [estimator, LogisticRegression()],
        [CountVectorizer(), seanmf_jax.SeaNMF(4), LogisticRegression()],
    ):
        assert cross_val_score(make_pipeline(*steps), texts, themes, cv=2).min() > 0.95
    assert np.isfinite(cross_val_score(estimator, texts, themes, cv=2, error_score="raise")).all()
    search = GridSearchCV(estimator, {"num_terms": [2, 3]}, scoring="accuracy", cv=2).fit(
        texts, themes
    )
    assert search.best_score_ > 0.95 and len(search.best_estimator_.result_.topics["cooking"]) == 2


def in_a_fresh_process(package, themed, code, **environment):
    start = f"import json, sys, {package.__name__} as package\ntexts = json.load(sys.stdin)\n"
    settings = (CATE if package is cate_jax else {"num_topics": 4}) | {"categories": NAMES}
    start += f"def fit(**more): return package.fit(texts, progress=False, **{settings} | more)\n"
    done = subprocess.run(
        [sys.executable, "-c", start + textwrap.dedent(code)],
        input=json.dumps(themed.texts),
        capture_output=True,
        text=True,
        env=os.environ | environment,
        cwd=Path(__file__).parents[1],
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_works_before_jax_starts_and_is_refused_after(package, themed):
    code = """
        import multiprocessing
        def count(_): return len(fit().topics)
        def forked():
            with multiprocessing.get_context("fork").Pool(1) as pool:
                return pool.map_async(count, [0]).get(120)
        print(forked())
        import jax.numpy
        jax.numpy.zeros(1).block_until_ready()
        try:
            forked()
        except package.InputError as error:
            print(error)
    """
    before, after = in_a_fresh_process(package, themed, code).splitlines()
    assert before == "[4]" and "get_context('spawn')" in after


def test_x64_works_and_no_global_setting_changes(package, themed, tiny_encoder, tmp_path):
    (tmp_path / "long.csv").write_text("text,id\n" + "word " * 100_000 + ",1\n")
    more = [{"encoder": str(tiny_encoder)}, {"selection": "rank_product"}]
    if package is seanmf_jax:
        more = [{"refine": True}, {"refine": True, "rule": "paper", "rounds": 1, "vote_rounds": 0}]
    code = f"""
        import csv, os, jax, numpy, topic_core
        def settings():
            random = numpy.random.get_state()[1].tolist()
            return csv.field_size_limit(), numpy.geterr(), random, dict(jax.config.values)
        before = settings()
        assert len(topic_core.read_documents({str(tmp_path / "long.csv")!r}).texts[0]) == 500_000
        print(json.dumps([fit(**more).documents.labels for more in {more}]))
        after = settings()
        assert before[:3] == after[:3] and before[3].items() <= after[3].items()
    """
    for labels in json.loads(in_a_fresh_process(package, themed, code, JAX_ENABLE_X64="1")):
        assert np.mean(np.array(labels) == themed.themes) > 0.9
