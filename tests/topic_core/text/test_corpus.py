from collections import Counter

import numpy as np
import pytest

from topic_core import InputError, TextSettings, build_corpus, encode
from topic_core.text.building import with_terms
from topic_core.text.phrases.matching import PhraseFinder, without_overlaps
from topic_core.text.words.splitting import split_words

EVERYTHING = TextSettings(min_count=1, phrases=False)


def spelled(corpus):
    spans = zip(corpus.offsets[:-1], corpus.offsets[1:], strict=True)
    return [[corpus.vocabulary.terms[t] for t in corpus.tokens[a:b]] for a, b in spans]


def test_mines_the_planted_phrases_and_no_others(themed):
    phrases = {term for term in build_corpus(themed.texts).vocabulary.terms if " " in term}
    assert phrases == {"world cup", "ice cream", "milky way", "trade wind"}


def test_a_phrase_may_hold_of_but_not_punctuation_or_joined_words(themed):
    extra = [f"{t} Bank of Japan {t} red, wine {t} new_york times" for t in "abcdefghjk"]
    terms = build_corpus(themed.texts + extra).vocabulary.terms
    assert {"bank of japan", "new york", "times", "red", "wine"} <= set(terms)
    assert not {"bank of", "red wine", "new york times"} & set(terms)


@pytest.mark.parametrize("seed", range(5))
def test_segmenting_matches_a_greedy_reference(seed):
    random = np.random.default_rng(seed)
    text = random.choice(list("abcd"), 300).tolist()
    drawn = (" ".join(random.choice(list("abcd"), random.integers(2, 5))) for _ in range(12))
    phrases = list(dict.fromkeys(drawn))
    expected, free = set(), [True] * len(text)
    for index, words in enumerate(map(str.split, phrases)):
        for start in range(len(text)):
            span = slice(start, start + len(words))
            if text[span] == words and all(free[span]):
                free[span] = [False] * len(words)
                expected.add((start, len(words), index))
    split = split_words([" ".join(text)])
    finder = PhraseFinder(split, phrases)
    matches = without_overlaps(finder.find(finder.spans[0], split.ids))
    assert expected and set(zip(*matches, strict=True)) == expected


def test_counts_and_matrix_agree_with_the_tokens(themed):
    corpus = build_corpus(themed.texts[:200])
    vocabulary, matrix = corpus.vocabulary, corpus.document_term().toarray()
    for row, document in zip(matrix, spelled(corpus), strict=True):
        assert {vocabulary.terms[t]: row[t] for t in np.flatnonzero(row)} == Counter(document)
    np.testing.assert_array_equal(matrix.sum(0), vocabulary.counts)
    assert vocabulary.counts.min() >= 5 and (np.diff(vocabulary.counts) <= 0).all()


def test_encoding_the_corpus_again_gives_the_same_tokens(themed):
    corpus = build_corpus(themed.texts, keep=["goal striker"])
    assert spelled(encode(themed.texts, corpus.vocabulary)) == spelled(corpus)
    assert spelled(encode(["Ice cream, unheardof", ""], corpus.vocabulary)) == [["ice cream"], []]


def test_kept_terms_survive_the_cut_but_must_occur(themed):
    corpus = with_terms(build_corpus([*themed.texts, "Sri Lanka"]), ["sri lanka", "atlantis"])
    assert spelled(corpus)[-1] == ["sri lanka"]
    assert "atlantis" not in corpus.vocabulary.index
    assert "sri lanka" in with_terms(corpus, ["goal keeper"]).vocabulary.index


def test_stop_words_are_function_words_and_numbers():
    text = "The interest in a fire system of 1987, 3d reuter"
    settings = TextSettings(min_count=1, extra_stop_words=("Reuter",))
    vocabulary = build_corpus([text], settings).vocabulary
    content = {t for t, stop in zip(vocabulary.terms, vocabulary.is_stop, strict=True) if not stop}
    assert content == {"interest", "fire", "system", "3d"}


def test_min_documents():
    settings = TextSettings(min_count=1, min_documents=2)
    assert spelled(build_corpus(["x x y", "y z"], settings)) == [["y"], ["y"]]


def test_first_names_lead_capitalised_words():
    vocabulary = build_corpus(["John Smith met John Jones in Paris today"], EVERYTHING).vocabulary
    leading = {t for t, share in zip(vocabulary.terms, vocabulary.leads_name, strict=True) if share}
    assert leading == {"john"}


@pytest.mark.parametrize("texts", [[], ["", " ?! "]])
def test_an_empty_corpus_is_refused(texts):
    with pytest.raises(InputError, match="empty"):
        build_corpus(texts)


@pytest.mark.parametrize("change", [{"min_count": 0}, {"min_count": 2.5}, {"phrases": "no"}])
def test_bad_settings_are_named(change):
    with pytest.raises(InputError, match=next(iter(change))):
        TextSettings(**change)


def test_a_term_with_inner_punctuation_survives_being_kept_again(themed):
    corpus = build_corpus([*themed.texts[:50], "st._louis", "Sri Lanka"], keep=["St._Louis"])
    assert spelled(with_terms(corpus, ["sri lanka"]))[-2:] == [["st. louis"], ["sri lanka"]]


def test_take_reads_a_mask_as_one_and_refuses_other_numbers():
    corpus = build_corpus(["cat", "dog dog", "fish fish fish"], TextSettings(min_count=1))
    assert corpus.take(corpus.lengths != 2).lengths.tolist() == [1, 3]
    assert len(corpus.take([])) == 0
    for number in (-1, 3):
        with pytest.raises(InputError, match="from 0 to 2"):
            corpus.take([number])
