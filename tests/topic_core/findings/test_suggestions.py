import dataclasses

import numpy as np
import pandas as pd
import pytest

from topic_core.findings.suggestions import suggestion_table

TERMS = {"cats": ["purr"], "dogs": ["bark"]}


@pytest.fixture(params=["fitted", "factorised"])
def result(request):
    return request.getfixturevalue(request.param)


def test_suggested_rows_are_distinct_and_show_the_models_labels(result, themed):
    table = result.to_frame("to_check")
    assert len(table) == table.row.nunique() == 100 and set(table.categories) == {""}
    assert set(table.drawn[:20]) == {"at random", "to teach"}
    assert list(table.text) == [themed.texts[row] for row in table.row]
    categories = result.documents.categories
    assert list(table.suggested) == ["|".join(categories[row]) or "none" for row in table.row]


def test_random_rows_are_known_as_such_and_are_not_suggested_again(result):
    random, seen = set(), set()
    for _ in range(2):
        table = result.to_frame("to_check")
        assert seen.isdisjoint(table.row)
        seen |= set(table.row)
        random |= set(table.row[table.drawn == "at random"])
        result = result.check(table.assign(categories=table.suggested))
        verdicts = result.review.verdicts
        sample = set(verdicts.rows[verdicts.random_sample(result.documents.has_words)])
        assert set(verdicts.rows) == seen and random <= sample
        assert len(sample) < 1.5 * len(random)
        assert np.isfinite(result.counts()["estimate"]).all()


def test_rows_that_teach_give_no_interval(fitted):
    table = fitted.to_frame("to_check").query("drawn == 'to teach'")
    checked = fitted.check(table.assign(categories=table.suggested))
    assert np.isnan(checked.counts()["estimate"]).all()


def test_the_rows_that_teach_are_those_in_doubt(make_view):
    texts = [f"{'bark' if row % 2 else 'purr'} w{row}" for row in range(600)]
    doubtful = np.arange(600) % 10 < 2
    weights = np.eye(2)[np.arange(600) % 2] * np.where(doubtful, 0.5, 0.999)[:, None]
    view = make_view(TERMS, texts, weights)
    vectors = np.random.default_rng(0).normal(size=(len(view.vocabulary), 8))
    view = dataclasses.replace(view, vectors=lambda ids: vectors[ids])
    table = pd.DataFrame(suggestion_table(view, 60))
    in_doubt = table.assign(doubtful=doubtful[table.row]).groupby("drawn").doubtful.mean()
    assert in_doubt["to teach"] > 0.7 > 0.45 > in_doubt["at random"]


def test_a_small_corpus_is_suggested_whole_but_for_its_empty_rows(make_view):
    view = make_view(TERMS, ["purr", "", "bark", "tax"], [[1, 0], [0, 0], [0, 1], [0, 0]])
    assert sorted(suggestion_table(view, 100)["row"]) == [0, 2, 3]
    assert len(suggestion_table(view, 1)["row"]) == 1
