import datetime

import numpy as np
import pytest
from sklearn.manifold import TSNE, trustworthiness

from topic_core.findings.topics import Findings
from topic_core.report.cross_tables import confusion, shares_by_group
from topic_core.report.term_map import project


def by_name(view):
    return {finding.topic.name: finding for finding in Findings(view).topics}


@pytest.fixture(scope="module")
def pets(make_view):
    """200 documents: the even ones on cats, the odd ones on dogs."""
    texts = [f"{'bark' if row % 2 else 'purr'} w{row}" for row in range(200)]
    return Findings(
        make_view({"cats": ["purr"], "Big dogs": ["bark"]}, texts, [[1, 0], [0, 1]] * 100)
    )


def test_documents_of_an_unnamed_theme_do_not_swell_the_sizes(fitted, themed):
    for name, finding in by_name(fitted.view()).items():
        assert finding.size == pytest.approx(themed.themes.count(name.lower()), rel=0.1)
        assert f"{name} ({finding.size} documents)" in repr(fitted)
        assert finding.size == sum(name in own for own in fitted.documents.categories)
        assert [themed.themes[row] for row in finding.best_rows] == [name.lower()] * 3


def test_examples_are_rich_distinct_and_in_scope(make_view):
    texts = ["purr", "purr paw fur", "fur paw purr", "paw nap", "purr bark", "tax", "bark", ""]
    weights = [[1, 0]] * 4 + [[0.6, 0.4], [0.51, 0.49], [0, 1], [0, 0]]
    scope = [1, 1, 1, 1, 1, 0.1, 1, 0]
    terms = {"cats": ["purr", "paw", "fur"], "dogs": ["bark"]}
    view = make_view(terms, texts, weights, scope)
    cats = by_name(view)["cats"]
    assert (cats.size, cats.share) == (5, 5 / 8)
    assert cats.best_rows == [1, 0, 3]
    doubtful = Findings(view).quotations(cats.position, cats.doubtful_rows)[0]
    assert (doubtful.row, doubtful.terms, doubtful.rival_terms) == (4, ["purr"], ["bark"])


def test_each_kind_of_bad_topic_is_told_from_the_good_ones(make_view):
    names = ["a", "b", "c", "d", "twin", "blur", "bin", "tiny"]
    texts, weights = [], []
    for index, name in enumerate(names):
        for row in range(3 if name == "tiny" else 40):
            texts.append(f"w{len(texts)} " + f"{name}term" * (name != "bin" or row < 8))
            weights.append(np.eye(len(names))[index] * 0.5)
            if name in ("twin", "blur"):
                weights[-1][0 if name == "twin" else row % 5] = 0.45
    found = by_name(make_view({name: [f"{name}term"] for name in names}, texts, weights))
    doubts = {name: finding.warnings[0] for name, finding in found.items() if finding.warnings}
    labels = {"twin": "overlap", "blur": "vague", "bin": "mixed", "tiny": "few documents"}
    assert {name: doubt.kind for name, doubt in doubts.items()} == labels
    assert "“a”" in doubts["twin"].reason and "20%" in doubts["bin"].reason


def test_numbers_are_ordered_as_numbers(pets):
    groups = shares_by_group(pets, ["10", "9", "100", " 9"] * 49 + ["", "n/a", None, "10"], "n")
    assert (groups.lines.x, groups.grid.totals, groups.left_out) == (
        ["9", "10", "100"],
        [98, 50, 49],
        3,
    )
    assert [series.values for series in groups.lines.series] == [[0, 0.98, 1], [1, 0.02, 0]]


@pytest.mark.parametrize(
    ("values", "first", "last"),
    [
        ([*range(1801, 2000), 9999], "1800–1809", "9990–9999"),
        (np.arange(200) / 100 - 1, "-1 to -0.95", "0.95 to 1"),
        (np.arange("2020-01-01", "2021-08-23", 3, "datetime64[D]"), "2020-01", "2021-08"),
        ([f"{2199 - row}-05-01T10:00" for row in range(200)], "2000–2004", "2195–2199"),
        (["", *"aaa", *(f"user {row}" for row in range(196))], "a", "(168 more)"),
    ],
)
def test_many_groups_are_binned_and_no_document_is_lost(pets, values, first, last):
    grid = shares_by_group(pets, values, "g").grid
    assert (grid.rows[0], grid.rows[-1], sum(grid.totals)) == (first, last, 200)


DAYS = [datetime.date(2021, 12, 30), datetime.date(2022, 1, 2), datetime.date(2022, 2, 1)]


@pytest.mark.parametrize(
    "form",
    ["%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y %H:%M", "%Y/%m/%d", "%d-%b-%Y", "%d %B %Y", "%B %d, %Y"],
)
def test_dates_are_in_order_however_they_are_written(pets, form):
    values = [DAYS[2 - row % 3].strftime(form) for row in range(199)]
    groups = shares_by_group(pets, [*values, "unknown"], "day")
    assert groups.grid.rows == list(map(str, DAYS)) and groups.grid.totals == [66, 66, 67]


@pytest.mark.parametrize(
    ("values", "rows"),
    [(["1/2/2022", "3/1/2021"], ["2021", "2022"]), (["3/1/2022", "1/2/2022"], None)],
)
def test_the_order_of_day_and_month_is_not_guessed(pets, values, rows):
    assert shares_by_group(pets, values * 100, "day").grid.rows == (rows or values)


def test_the_confusion_matrix_puts_names_on_the_diagonal(pets):
    labels = ["cats", "big_dogs"] * 90 + ["cats|big_dogs", "cats; fish", "Food, drink", ""] * 5
    grid = confusion(pets, labels)
    assert grid.columns == ["cats", "Big dogs"]
    assert list(zip(grid.rows, grid.cells, strict=True)) == [
        ("cats", ["95", "5"]),
        ("big_dogs", ["5", "90"]),
        ("Food, drink", ["5", ""]),
        ("fish", ["", "5"]),
    ]


def test_very_many_labels_share_a_row(pets):
    grid = confusion(pets, [[f"tag {row}"] for row in range(200)])
    assert (grid.rows[-1], grid.totals[-1], sum(grid.totals)) == ("(170 more)", 170, 200)
    assert not confusion(pets, [None] * 200).rows


def test_the_layout_keeps_neighbours_as_well_as_scikit_learn():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(8, 30))[np.arange(400) % 8] + random.normal(size=(400, 30))
    few = vectors[:120]
    theirs = TSNE(perplexity=20, metric="cosine", method="exact", random_state=0).fit_transform(few)
    ours, reference = (trustworthiness(few, p, metric="cosine") for p in (project(few), theirs))
    assert ours > reference - 0.01
    assert trustworthiness(vectors, project(vectors), metric="cosine") > 0.95
    assert np.isfinite(project(np.ones((9, 1)))).all()
