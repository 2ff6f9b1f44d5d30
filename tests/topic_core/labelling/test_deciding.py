import numpy as np
import pytest

from topic_core.labelling.deciding import Decision, fit_thresholds, label, learn, with_verdicts
from topic_core.labelling.documents import Labelling, Review
from topic_core.labelling.settings import ListSettings
from topic_core.labelling.verdicts import parse_verdicts

NAMES = ["a", "b", "c"]
DECISION = Decision(np.full(3, 0.5), np.full(3, 0.5))
CHANCES = [[0.9, 0.1, 0], [0.6, 0.7, 0.9], [0.02, 0.1, 0.01], [0, 0, 0]]


@pytest.fixture
def labelled(make_reading):
    return label(make_reading(CHANCES), DECISION, NAMES, ListSettings())


@pytest.mark.parametrize(
    ("said", "categories"),
    [
        ({}, [["a"], ["c", "b", "a"], [], []]),
        ({"complete": True}, [["a"], ["c", "b", "a"], ["b"], []]),
        ({"one_label": True}, [["a"], ["c"], [], []]),
        ({"complete": True, "one_label": True}, [["a"], ["c"], ["b"], []]),
    ],
)
def test_none_one_or_several_as_the_list_allows(make_reading, said, categories):
    found = label(make_reading(CHANCES), DECISION, NAMES, ListSettings(**said))
    assert found.categories == categories and found.nearest == ["a", "c", "b", ""]
    assert found.labels == [own[0] if own else "" for own in categories]
    assert found.columns()["categories"] == list(map("|".join, categories))
    assert found.sizes.tolist() == [sum(name in own for own in categories) for name in NAMES]
    totals = found.probabilities.sum(1)[:3]
    assert (totals.max() < 1.001) == ("one_label" in said)
    assert (totals.min() > 0.999) == ("complete" in said)


def test_each_category_has_its_own_thresholds(make_reading):
    reading = make_reading([[0.4, 0, 0], [0, 0.4, 0], [0.9, 0.6, 0.6]])
    decision = Decision(np.array([0.3, 0.5, 0.5]), np.array([0.5, 0.7, 0.5]))
    assert label(reading, decision, NAMES, ListSettings()).categories == [["a"], [], ["a", "c"]]
    fixed = label(reading, Decision.fixed(3, 0.3), NAMES, ListSettings())
    assert fixed.categories == [["a"], ["b"], ["a"]]


def test_thresholds_make_the_tally_what_the_chances_lead_one_to_expect(make_reading):
    random = np.random.default_rng(0)
    chances = np.eye(3)[np.arange(3000) % 3] * random.beta(1, [1.5, 2, 2.5], (3000, 3))
    reading, expected = make_reading(chances), chances.sum(0)
    decision = DECISION._replace(thresholds=fit_thresholds(reading, DECISION.further))
    np.testing.assert_allclose(
        label(reading, decision, NAMES, ListSettings()).sizes, expected, atol=1
    )
    assert (label(reading, DECISION, NAMES, ListSettings()).sizes < 0.95 * expected).all()


def test_thresholds_do_not_fill_a_category_from_many_faint_chances(make_reading):
    reading = make_reading(np.random.default_rng(0).uniform(0, 0.02, (1000, 3)))
    decision = DECISION._replace(thresholds=fit_thresholds(reading, DECISION.further))
    assert not label(reading, decision, NAMES, ListSettings()).sizes.any()


def test_labels_in_parts_are_those_of_the_whole(make_reading, labelled):
    parts = (make_reading(part) for part in (CHANCES[:1], CHANCES[1:]))
    joined = Labelling.joined([label(part, DECISION, NAMES, ListSettings()) for part in parts])
    assert joined.categories == labelled.categories
    np.testing.assert_array_equal(joined.probabilities, labelled.probabilities)


def review_of(verdicts):
    return Review(verdicts, np.zeros(verdicts.values.shape), {"before": 0})


def test_a_checked_row_has_its_verdict_and_nothing_else(labelled):
    verdicts = parse_verdicts({0: "none", 2: "c|a", 3: "b"}, NAMES, False)
    checked = with_verdicts(labelled, review_of(verdicts))
    assert checked.categories == [[], ["c", "b", "a"], ["a", "c"], ["b"]]
    assert checked.nearest == ["a", "c", "a", "b"] and checked.in_scope.tolist() == [0, 1, 1, 1]
    np.testing.assert_array_equal(checked.probabilities[verdicts.rows], verdicts.values)
    assert labelled.labels == ["a", "c", "", ""]


def test_the_model_decides_a_name_that_came_after_the_verdict(labelled):
    verdicts = parse_verdicts({0: "none", 1: "a"}, NAMES[:2], False).renamed(NAMES[:2], NAMES)
    checked = with_verdicts(labelled, review_of(verdicts))
    assert [set(own) for own in checked.categories] == [set(), {"a", "c"}, set(), set()]


def test_other_rows_learn_from_verdicts(make_reading):
    """The model gives "a" to texts of three kinds, of which one is "b" and one is nothing."""
    kinds = np.arange(300) % 3
    reading = make_reading(np.tile([0.7, 0.2, 0.01], (300, 1)), terms=np.eye(3)[kinds])
    truth = np.array(["a", "b", ""])[kinds].tolist()
    verdicts = parse_verdicts({row: truth[row] or "none" for row in range(90)}, NAMES, False)
    decision, review = learn(
        reading.take, np.arange(300), verdicts, DECISION, NAMES, ListSettings(), None
    )
    assert label(reading, decision, NAMES, ListSettings()).labels == truth
    assert review.scores["before"] < 0.5 and review.scores["after"] == 1
