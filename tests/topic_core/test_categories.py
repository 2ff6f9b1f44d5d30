import pytest

from topic_core import (
    Category,
    InputError,
    TextSettings,
    build_corpus,
    find_mentions,
    parse_categories,
    read_categories,
)

EXPECTED = (Category("United States"), Category("britain", ("london", "pound sterling")))


def counts(texts, names):
    categories = parse_categories(names)
    keep = [term for category in categories for term in category.terms]
    corpus = build_corpus(texts, TextSettings(min_count=1), keep)
    return [mention.counts for mention in find_mentions(corpus, categories)]


@pytest.mark.parametrize(
    "names",
    [
        " United States , britain: london | pound sterling,",
        ["United States", "britain:london|pound sterling"],
        {"United States": [], "britain": ["london", "pound sterling"]},
        EXPECTED,
    ],
)
def test_ways_to_give_names(names):
    assert parse_categories(names) == EXPECTED


def test_files_of_names(tmp_path):
    path = tmp_path / "names.txt"
    path.write_text("United States\r\n\r\nbritain: london, pound sterling\r\n", encoding="utf-16")
    assert read_categories(path) == EXPECTED
    path.write_text("united_states\nbritain london pound_sterling\n")
    assert read_categories(path, authors_format=True) == (
        Category("united_states"),
        Category("britain", ("london", "pound_sterling")),
    )
    path.write_text("japan,tokyo\nfrance,paris\n")
    with pytest.raises(InputError, match="one category a line"):
        read_categories(path)


@pytest.mark.parametrize(
    ("names", "message"),
    [("oil, OIL", "twice"), ("a: x, b: X", "twice"), (" , ", "No category"), ("oil, ?", "no word")],
)
def test_bad_names(names, message):
    with pytest.raises(InputError, match=message):
        parse_categories(names)


def test_overlapping_names_do_not_share_mentions():
    texts = ["South America", "south_america", "America", "north_america"]
    assert counts(texts, "America, south america") == [{"America": 2}, {"south america": 2}]


def test_plurals_and_initials_are_mentions():
    texts = ["a bird", "two birds", "the United States", "the U.S.", "all of us"]
    assert counts(texts, "birds, united states") == [{"birds": 2}, {"united states": 2}]


def test_a_stop_word_can_be_a_name():
    assert counts(["the WHO said"], "WHO") == [{"WHO": 1}]


def test_an_absent_name_gets_suggestions_unless_it_labels_seeds():
    texts = ["agriculture and farms"]
    with pytest.raises(InputError, match=r"'agricultre' does not occur.*agriculture"):
        counts(texts, "agricultre")
    with pytest.raises(InputError, match="'tractor' does not occur"):
        counts(texts, "agriculture: tractor")
    assert counts(texts, "Rural life: farms") == [{"Rural life": 0, "farms": 1}]


def test_names_may_hold_punctuation():
    texts = ["Rock & roll in St. Louis, Côte d'Ivoire", "rock", "roll"]
    names = ["rock & roll", "St. Louis", "Côte d'Ivoire"]
    assert counts(texts, names) == [{name: 1} for name in names]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.json", '{"oil": null, "grain": ["wheat"]}', [("oil",), ("grain", "wheat")]),
        ("a.csv", "Category\noil\ngrain\n", [("oil",), ("grain",)]),
        ("a.csv", '"oil","grain"\n', [("oil",), ("grain",)]),
        ("a.txt", "grain: wheat, corn\n", [("grain", "wheat", "corn")]),
    ],
)
def test_other_forms_of_a_names_file(tmp_path, name, content, expected):
    (tmp_path / name).write_text(content)
    assert [category.terms for category in read_categories(tmp_path / name)] == expected
