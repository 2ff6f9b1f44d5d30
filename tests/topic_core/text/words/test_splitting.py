import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from topic_core import InputError
from topic_core.text.words import word_pattern
from topic_core.text.words.splitting import normalise_terms, split_words


def split(texts, **options):
    words = split_words(texts, **options)
    spans = zip(words.offsets[:-1], words.offsets[1:], strict=True)
    return [[words.lexicon.strings[word] for word in words.ids[a:b]] for a, b in spans]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C++, C# and .NET; node.js!", "c++|c#|and|.net|node.js"),
        ("The U.S. (or U.S) fought COVID-19.", "the|u.s.|or|u.s.|fought|covid-19"),
        ("U.S.-Japan talks.Then AT&T's 3.5", "u.s.|japan|talks|then|at&t|3.5"),
        ("Don’t touch Ann’s café", "don't|touch|ann|café"),
        (
            "new_york u.s._army st._louis barnes_&_noble",
            "new york|u.s. army|st. louis|barnes & noble",
        ),
        ("தமிழ் हिन्दी ΟΔΟΣ Москва", "தமிழ்|हिन्दी|οδος|москва"),
        ("see https://a.example/b?c or me@a.example &amp; l'amour", "see|or|amour"),
        ("ﬁne\u00a0soft\u00adware™ \x1b[32mis<br /><B>on</B>", "fine|software|is|on"),
        ("half \ud83d an emoji", "half|an|emoji"),
    ],
)
def test_tokens(text, expected):
    assert split([text]) == [expected.split("|")]


def test_composed_and_decomposed_accents_are_one_word():
    assert split([unicodedata.normalize("NFD", "Déjà")]) == [["déjà"]]


def test_case_can_be_kept():
    assert split(["Apple apple"], lowercase=False) == [["Apple", "apple"]]


def test_missing_documents_keep_their_place():
    assert split(["a", "", None, float("nan"), " ... ", "b"]) == [["a"], [], [], [], [], ["b"]]


def test_punctuation_and_document_ends_detach_words():
    words = split_words(["New York, new (york) x - y", "z"])
    assert words.attached.tolist() == [False, True, False, False, False, False, False]
    assert words.capital.tolist() == [True, True, False, False, False, False, False]


@pytest.mark.parametrize("texts", ["one string", [b"bytes"], [1], 7])
def test_what_is_not_a_list_of_strings_is_refused(texts):
    with pytest.raises(InputError, match="string"):
        split_words(texts)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(max_size=30) | st.text("ab .,'-_+#\n", max_size=30), max_size=6))
def test_a_document_is_split_the_same_in_any_company(texts):
    assert split(texts) == [split([text])[0] for text in texts]


def test_batches_do_not_show(monkeypatch, themed):
    whole = split_words(themed.texts)
    monkeypatch.setattr("topic_core.text.words.batches._BATCH_BYTES", 10_000)
    batched = split_words(themed.texts)
    assert batched.lexicon.strings == whole.lexicon.strings
    for name in ("ids", "offsets", "attached"):
        np.testing.assert_array_equal(getattr(batched, name), getattr(whole, name))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "İSTANBUL İstanbul i̇stanbul Işık IĞDIR Iaşi",
            "istanbul|istanbul|istanbul|ışık|ığdır|iaşi",
        ),
        ("Straße STRAẞE", "straße|straße"),
        ("ΟΔΟΣ-ΜΟΥΣΑΣ ΣΟΦΟΣ_ΛΟΓΟΣ Σ", "οδος-μουσας|σοφος λογος|σ"),
        ("कि‌ताबें, प्रौद्योगिकी। கொள்கை", "कि‌ताबें|प्रौद्योगिकी|கொள்கை"),
    ],
)
def test_case_and_marks_in_other_alphabets(text, expected):
    assert split([text]) == [expected.split("|")]


TRICKY = st.lists(
    st.sampled_from([*"abSsIl19éЖÉΣ  .,;'’\"-_()[]$%#*^&@+/<>\n\u0301\u00a0", "'s", "net", "北京"]),
    max_size=25,
).map("".join)


def described(words):
    return words.lexicon.strings, [
        getattr(words, n).tolist() for n in ("ids", "attached", "capital")
    ]


@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(st.lists(TRICKY, min_size=20, max_size=40))
def test_plain_words_are_spelled_as_the_token_pattern_would(texts):
    fast = described(split_words(texts))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(word_pattern, "_plain", lambda cores: np.zeros(len(cores), bool))
        assert described(split_words(texts)) == fast


@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(st.lists(st.text(st.characters(), max_size=20) | TRICKY, min_size=10, max_size=30))
def test_any_text_gives_words_in_one_form(texts):
    composed = [unicodedata.normalize("NFC", text) for text in texts]
    assert split([unicodedata.normalize("NFD", text) for text in texts]) == split(composed)
    assert all(word and word == word.strip() for word in split_words(texts).lexicon.strings)


@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(st.lists(TRICKY.map(lambda text: text.replace("_", " ")), min_size=10, max_size=30))
def test_spelling_a_term_again_changes_nothing(texts):
    terms = normalise_terms(texts)
    assert normalise_terms(terms) == terms


@pytest.mark.parametrize(
    "unit", ["a.", "a-", "a_", "a.b_", "a@", "1,", "a'", "&#1", "\x1b[1", "a+", "\u0301\u0323" * 3]
)
def test_a_long_chunk_ends_and_spares_the_words_around_it(unit):
    # Quadratic work on this input would take minutes.
    words = split_words([f"before {unit * 60_000}é after", "next"])
    first, *_, last = words.text(0).split(" ")
    assert (first, last, words.text(1)) == ("before", "after", "next")
