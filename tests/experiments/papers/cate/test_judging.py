"""Scores of terms, on corpora small enough to count by hand."""

import math

import numpy as np
import pytest

from experiments.cli.scoring import named_labels
from experiments.papers.cate.judgements import read_judgements
from experiments.papers.cate.judging import Judge
from experiments.papers.cate.postings import find, phrases
from topic_core import InputError


def test_postings_against_a_search_of_strings():
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(["a", "b", "c"], random.integers(6))) for _ in range(200)]
    terms = ["a", "a b", "c c c", "b a c", "unseen", "a unseen"]
    expected = [[f" {term} " in f" {text} " for term in terms] for text in texts]
    assert find(texts, phrases(terms)).toarray().tolist() == expected


def test_postings_pass_over_case_and_punctuation():
    found = find(["The U.S. Navy", "NEW-YORK!", "busy newt"], phrases(["u.s.", "new_york", "?"]))
    assert found.toarray().tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 0]]


def judged(topics, size=4, **known):
    texts = ["oil barrel price"] * 20 + ["oil rig"] * 4 + ["oil price"] * 16
    texts += ["gold ounce price"] * 5 + ["gold ounce barrel"] + ["gold"] * 4 + ["ounce rig"] * 30
    return Judge(texts, ["oil", "gold"], [topics], size, **known)(topics)


def test_label_precision_weighs_the_categories_equally():
    topics = [["barrel", "price", "rig", "oil"], ["ounce", "ounce", "unseen"]]
    verdict = judged(topics, truth=np.repeat([0, 1, -1], [40, 10, 30]))
    # "price" has 36 documents against 5, but 0.9 against 0.5; "rig" has too few with a label.
    assert verdict.wrong == [[False, True, True, True], [False, False, True]]
    assert verdict.scores["Label precision"] == 2 / 8
    assert verdict.scores["Coverage"] == pytest.approx((20 / 40 + 6 / 10) / 2)


def test_coherence_gains_nothing_from_a_nested_phrase_or_an_absent_term():
    both = math.log(20 * 80 / (21 * 41)) / -math.log(20 / 80)
    topics = [["barrel", "price", "oil barrel", "prices"], ["unseen", "unheard"]]
    assert judged(topics).scores == {"Coherence": pytest.approx((both - 1) / 2)}
    assert judged([[], []]).scores == {"Coherence": -1}


def test_macc_is_the_judges_mean_over_the_judged_terms(tmp_path):
    rows = ["Term,A,B,C", "Oil_Rig,oil,Oil,none", "price,none,none,oil", "ounce,gold,,gold"]
    (tmp_path / "votes.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    judgements = read_judgements(str(tmp_path / "votes.csv"), ["oil", "gold"])
    verdict = judged([["oil rig", "price", "barrel"], ["ounce", "rig"]], 3, judgements=judgements)
    assert verdict.scores["MACC"] == pytest.approx(((2 / 3 + 1 / 3) / 2 + (1 + 0) / 2) / 2)
    assert verdict.scores["Unjudged"] == 2 / 6
    assert verdict.wrong == [[False, True, False], [False, False]]
    assert judged([["barrel"], ["rig"]], 3, judgements=judgements).scores["MACC"] is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("term,category,right\nrig,oil,1\n", "the category '1'"),
        ("rig,oil\nounce,gold\n", "no column 'term'"),
        ("term,judge\n", "no verdict"),
    ],
)
def test_another_layout_of_judgements_is_refused(tmp_path, content, cause):
    (tmp_path / "votes.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        read_judgements(str(tmp_path / "votes.csv"), ["oil", "gold"])


def test_each_value_of_a_label_gets_the_name_that_it_counts_as():
    labels = ["crude", "Crude | nat-gas", "crude|ship", "", "trade", "oil|crude", "uk"]
    named = named_labels(labels, "Oil: crude | nat-gas, great britain: uk")
    assert named == ["Oil", "Oil", "Oil|ship", "", "trade", "Oil", "great britain"]
    with pytest.raises(InputError, match=r"for 'gold'.*crude, nat-gas"):
        named_labels(labels, "gold: bullion")
    with pytest.raises(InputError, match="two categories"):
        named_labels(labels, "oil: crude, fuel: crude")
