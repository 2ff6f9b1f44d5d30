import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from topic_core.report.highlight import excerpt
from topic_core.text.words.splitting import normalise_terms


def marked(text, terms, length=500, **options):
    pieces = excerpt(text, dict.fromkeys(terms, "own"), length, 10_000, **options)
    return "".join(f"[{text}]" if kind else text for text, kind in pieces)


@pytest.mark.parametrize(
    ("text", "terms", "expected"),
    [
        ("OIL, soil and Oil's price", ["oil"], "[OIL], soil and [Oil]'s price"),
        ("New\n York, new_york", ["new", "new york"], "[New York], [new_york]"),
        ("new. York", ["new york"], "new. York"),
        ("CAFÉ, cafe\u0301, cafe", ["café"], "[CAFÉ], [cafe\u0301], cafe"),
        ("ﬁne café", ["fine", "cafe"], "[ﬁne] café"),
        ("C, C++ or C#", ["c", "c#"], "[C], C++ or [C#]"),
        ("the U.S. and U.S aid", ["u.s."], "the [U.S.] and [U.S] aid"),
        ("don’t ΛΟΓΟΣ", ["don't", "λογος"], "[don’t] [ΛΟΓΟΣ]"),
        ("我在東京大学学iPhone开发", ["東京 大学", "iphone"], "我在[東京大学]学[iPhone]开发"),
        ("ฉันชอบกาแฟมาก", ["กาแฟ"], "ฉันชอบ[กาแฟ]มาก"),
        ("سعر النفط، والنفط", ["النفط"], "سعر [النفط]، والنفط"),
        ("한국 하 भारत भारती", ["하", "भारत"], "한국 [하] [भारत] भारती"),
    ],
)
def test_terms_are_found_as_they_were_written(text, terms, expected):
    assert marked(text, terms) == expected


@pytest.mark.parametrize(
    "word", ["İstanbul", "YAĞI", "Straße", "ＴＯＫＹＯ", "AT&T", "co\u00adop", "שָׁלוֹם"]
)
def test_whatever_the_tokeniser_makes_of_a_word_is_found(word):
    assert marked(f"({word})", normalise_terms([word])) == f"([{word}])"


def test_case_counts_where_the_model_keeps_it():
    assert marked("Apple apple", ["Apple"], lowercase=False) == "[Apple] apple"


def test_a_long_text_is_cut_around_its_richest_part():
    text = f"oil {'before ' * 200}crude oil and gas {'after ' * 200}"
    shown = marked(text, ["oil", "gas", "crude"], length=150)
    assert "before [crude] [oil] and [gas] after" in shown
    assert shown.startswith("… before ") and shown.endswith(" after …") and len(shown) < 170


@settings(derandomize=True)
@given(st.text("aé\u0301ﬁ東 _\u00ad\n<", max_size=40))
def test_the_pieces_spell_the_text(text):
    pieces = excerpt(text, dict.fromkeys(["a", "é", "f", "i", "東", "a a"], "own"), 500, 500)
    assert "".join(piece.text for piece in pieces) == " ".join(text.split())
