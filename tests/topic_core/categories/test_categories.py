import openpyxl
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
from topic_core.categories.absent import absent_notes, refuse_absent, refuse_slips
from topic_core.categories.mentions import with_forms

EXPECTED = (Category("United States"), Category("britain", ("london", "pound sterling")))


def located(texts, names, min_count=1):
    categories = parse_categories(names)
    corpus = with_forms(build_corpus(texts, TextSettings(min_count=min_count)), categories)
    return corpus, categories, find_mentions(corpus, categories)


def counts(*arguments, **settings):
    return [mention.counts for mention in located(*arguments, **settings)[2]]


@pytest.mark.parametrize(
    "names",
    [
        " United States , britain: london | pound sterling,",
        ["United States", "britain:london|pound sterling"],
        {"United States": [], "britain": ["london", "pound sterling"]},
        '["United States", {"name": "britain", "seeds": ["london", "pound sterling"]}]',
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
    [
        ("oil, OIL", "twice"),
        ("a: x, b: X", "twice"),
        (" , ", "No category"),
        ("oil, ?", "no word"),
        ('["oil", "gas', "JSON"),
    ],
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


@pytest.mark.parametrize(
    "pair",
    [
        ("tax", "taxes"),
        ("menu", "menus"),
        ("ad", "ads"),
        ("policy", "policies"),
        ("movie", "movies"),
        ("business", "businesses"),
        ("virus", "viruses"),
        ("crisis", "crises"),
        ("knife", "knives"),
        ("potato", "potatoes"),
        ("child", "children"),
        ("woman", "women"),
        ("hearing aid", "hearing aids"),
        ("letter of credit", "letters of credit"),
    ],
)
def test_both_numbers_count_both_ways_however_rare(pair):
    texts = [f"one {pair[0]} here", f"Two {pair[1].title()}", *["word " * n for n in range(6)]]
    for name in pair:
        assert counts(texts, name, min_count=5) == [{name: 2}]


def test_a_plural_phrase_is_not_its_last_word():
    texts = ["my credit card", "lost credit cards", "wedding cards"]
    assert counts(texts, "card, credit card") == [{"card": 1}, {"credit card": 2}]


@pytest.mark.parametrize("pair", [("aid", "aids"), ("good", "goods"), ("new", "news")])
def test_a_word_that_only_looks_like_a_plural_is_another_word(pair):
    for name in pair:
        assert counts([f"some {pair[0]}", f"the {pair[1]}"], name) == [{name: 1}]


def test_a_star_makes_a_prefix():
    texts = ["farm", "a farmer", "Farming", "farmhouses", "far", "pharma farm", "bank " * 5]
    assert counts(texts, "land: farm*, bank", min_count=5)[0] == {"land": 0, "farm*": 5}
    assert counts(texts, "farm*, farmer") == [{"farm*": 4}, {"farmer": 1}]


def test_initials_count_where_the_corpus_uses_them_for_the_name():
    texts = ["asset management grew", "asset management fell", "at 9 a.m. today", "by 10 a.m."]
    texts += ["the monetary fund (MF) met", "MF is the monetary fund", "MF lends", "a", "b", "c"]
    found = counts(texts, "asset management, monetary fund")
    assert found == [{"asset management": 2}, {"monetary fund": 5}]


@pytest.mark.parametrize("name", ["astronomyy", "Astronmy", "local goverment", "ambaince"])
def test_a_likely_typing_error_is_refused_with_a_way_to_insist(name):
    corpus, categories, _ = located(["astronomy ambiance government local"], name)
    with pytest.raises(InputError, match=r"(?s)Nearest terms: (astronomy|ambiance|gov).*nocheck"):
        refuse_slips(corpus, categories)


def test_other_absent_names_and_seeds_are_let_through():
    names = "ambience, colour, Customer Service Issue, zxqvbn, astronomyy: star | plannet"
    corpus, categories, found = located(["astronomy ambiance color star planet"], names)
    refuse_slips(corpus, categories)
    (note,) = absent_notes(corpus.vocabulary, found[-1])
    assert note.startswith("'plannet' does not occur") and "planet" in note


def test_a_method_that_needs_mentions_refuses_absent_ones():
    for names, absent in (("agricultre", "agricultre"), ("agriculture: tractor", "tractor")):
        corpus, _, found = located(["agriculture and farms"], names)
        with pytest.raises(InputError, match=f"'{absent}' does not occur"):
            refuse_absent(corpus.vocabulary, found)
    assert counts(["agriculture and farms"], "Rural life: farms") == [{"Rural life": 0, "farms": 1}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'Name,Description,Seeds\nWorld,"Wars, and\n diplomacy",un\nSport,,\n'),
        ("a.csv", "category;seeds;Definition\nWorld;un;Wars, and diplomacy\nSport\n"),
        ("a.json", '{"World": {"seeds": "un", "description": "Wars, and diplomacy"}, "Sport": []}'),
        (
            "a.json",
            '[{"Name": "World", "seeds": ["un"], "description": "Wars, and diplomacy"}, "Sport"]',
        ),
    ],
)
def test_descriptions(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    expected = Category("World", ("un",), "Wars, and diplomacy"), Category("Sport")
    assert read_categories(tmp_path / name) == expected


def test_a_field_that_is_not_known_is_not_passed_over():
    with pytest.raises(InputError, match="not name, descripton"):
        parse_categories({"World": {"descripton": "wars"}})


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


@pytest.mark.parametrize(
    "content",
    [
        "- United States\n- britain: london | pound sterling\n",
        "• United States\n\n\t•britain: london\tpound sterling",
        "1. United States\n2) britain: london; pound sterling\n",
        "1,United States\n2,britain: london | pound sterling\n",
        "# Mine\n“United States”\n**britain**: ‘london’, “pound sterling”\n",
        "United States，britain：london｜pound sterling",
        "United States、\nbritain：london，pound sterling\n",
        'Categories:\nUnited States,,\n""\n"britain: london, pound sterling",,\n',
        "Countries\n- United States\n- britain: london | pound sterling\n",
        "My countries:\n\n1. United States\n2. britain: london | pound sterling\n",
        "Countries\n=========\nUnited States\nbritain: london | pound sterling\n",
        "United States:\nbritain: london | pound sterling\n",
        "My list\n\nTopic\nUnited States\nbritain: london | pound sterling\n",
        'Category,Seeds\nUnited States,\nbritain,"london,\npound sterling"\n',
        "Survey\n\nid;Name;Keywords\n1;United States\n;;\n2;britain;london;pound sterling\n",
        "Seed 1\tSeed 2\tLabel\tNotes\n\t\tUnited States\tbig\nlondon\tpound sterling\tbritain\t\n",
    ],
)
def test_names_as_people_save_them(tmp_path, content):
    (tmp_path / "names.csv").write_text(content, encoding="utf-8-sig")
    assert read_categories(tmp_path / "names.csv") == EXPECTED


@pytest.mark.parametrize(
    "rows",
    [
        [["United States"], [], ["britain: london, pound sterling"]],
        [["United States", "britain: london | pound sterling"]],
        [["Mine"], ["name", "seeds"], ["United States"], ["britain", "london", "pound sterling"]],
    ],
)
def test_names_in_a_workbook(tmp_path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "names.xlsx")
    assert read_categories(tmp_path / "names.xlsx") == EXPECTED


@pytest.mark.parametrize(
    "names",
    [
        ["class", "race", "gender"],
        ["oil", "labels", "grain"],
        ["1. FC Köln", "'80s", "rock 'n' roll", "2.5d", "c#"],
    ],
)
def test_names_that_look_like_headers_or_marks_are_kept(tmp_path, names):
    (tmp_path / "names.txt").write_text("\n".join(names), encoding="utf-8")
    assert [category.name for category in read_categories(tmp_path / "names.txt")] == names


@pytest.mark.parametrize("names", ["japan\nbrazil\n", "japan, brazil"])
def test_a_line_that_introduces_the_names_is_not_one(tmp_path, names):
    (tmp_path / "names.txt").write_text(f"Countries:\n{names}", encoding="utf-8")
    assert [c.name for c in read_categories(tmp_path / "names.txt")] == ["japan", "brazil"]


def test_quotes_keep_a_comma_in_a_name():
    names = parse_categories('"Washington, D.C.", “Côte d’Ivoire”，oil')
    assert [category.name for category in names] == ["Washington, D.C.", "Côte d’Ivoire", "oil"]
