import numpy as np
import pytest

from topic_core import InputError
from topic_core.labelling.verdicts import UNKNOWN, Verdicts, drawing_order, parse_verdicts

NAMES = ["Food", "wait time", "cost, price", "3"]


def on_rows(rows, at_random=False):
    return parse_verdicts(dict.fromkeys(rows, "none"), NAMES, at_random)


@pytest.mark.parametrize(
    ("cell", "places"),
    [
        (" fOOD ", [0]),
        ("wait_time|food", [0, 1]),
        ("food, wait time", [0, 1]),
        ("food; 3|", [0, 3]),
        ("cost, price", [2]),
        ("food | Cost, price", [0, 2]),
        (["food", "cost, price"], [0, 2]),
        (3, [3]),
        (3.0, [3]),
        ("3: oven, flour, garlic", [3]),
        ("3: oven, flour|food", [0, 3]),
        ("None", []),
        ([], []),
    ],
)
def test_a_verdict_is_read_however_it_is_written(cell, places):
    verdicts = parse_verdicts({7: cell}, NAMES, False)
    assert verdicts.rows.tolist() == [7]
    assert np.flatnonzero(verdicts.values[0] == 1).tolist() == places


def test_blank_cells_are_unchecked_and_rows_are_in_order():
    cells = {9: "food", 1: " ", 2: None, 3: float("nan"), 4: "none"}
    assert parse_verdicts(cells, NAMES, False).rows.tolist() == [4, 9]


def test_verdicts_that_give_only_names_say_nothing_of_unnamed_topics():
    def of_unnamed(cells, names=NAMES):
        return parse_verdicts(dict(enumerate(cells)), names, False).values[:, -1].tolist()

    assert of_unnamed(["food", "none"]) == [UNKNOWN, UNKNOWN]
    assert of_unnamed(["food", "none", "3"]) == [0, 0, 1]
    assert of_unnamed(["none"], ["0", "1"]) == [0]


def test_a_category_may_be_called_none():
    assert parse_verdicts({0: "none"}, ["some", "None"], False).values.tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("cell", "stray"),
    [("fod", "fod"), ("food|drink", "drink"), ("none|food", "none"), ("|", r"\|"), (4, "4")],
)
def test_an_unknown_category_is_named_beside_the_known_ones(cell, stray):
    with pytest.raises(InputError, match=f"row 7 names no category: '{stray}'.*Food, wait time"):
        parse_verdicts({7: cell}, NAMES, False)


def test_a_newer_verdict_replaces_the_older_and_its_row_stays_random():
    older = parse_verdicts({1: "food", 5: "food"}, NAMES, True)
    both = older.updated(parse_verdicts({5: "3", 2: "wait time"}, NAMES, False))
    assert both.rows.tolist() == [1, 2, 5] and both.values.argmax(1).tolist() == [0, 1, 3]
    assert both.at_random.tolist() == [True, False, True]


def test_verdicts_say_nothing_of_a_name_that_came_later():
    verdicts = parse_verdicts({0: "food", 1: "none"}, NAMES, False)
    assert verdicts.renamed(NAMES, ["staff", "food"]).values.tolist() == [
        [UNKNOWN, 1],
        [UNKNOWN, 0],
    ]


def test_only_rows_that_were_drawn_or_declared_count_as_random():
    has_words = np.arange(2000) % 10 > 0
    order = drawing_order(has_words)
    assert sorted(order) == np.flatnonzero(has_words).tolist()

    def sample(verdicts):
        return set(verdicts.rows[verdicts.random_sample(has_words)])

    drawn, picked = np.delete(order[:40], [11, 25]), order[500:560]
    assert sample(on_rows([*drawn, *picked])) == set(drawn)
    assert not sample(on_rows(range(100))) and not sample(on_rows(order[:2]))
    assert not sample(on_rows(order[:200:4]))
    assert sample(on_rows(range(12), at_random=True)) == set(range(12)) - {0, 10}
    assert not sample(Verdicts.empty(4))
