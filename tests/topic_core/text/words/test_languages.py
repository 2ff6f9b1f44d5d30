import json
from pathlib import Path

import numpy as np
import pytest

from topic_core import (
    InputError,
    TextSettings,
    Vocabulary,
    build_corpus,
    encode,
    find_mentions,
    parse_categories,
)
from topic_core.text.building import with_terms
from topic_core.text.words import scripts

EVERYTHING = TextSettings(min_count=1, phrases=False)
GERMAN = "der die und nicht mit auf ist war ein zu den von sich Gott Häuser Haus Bäcker Brot"
SPANISH = "el la que en y los por con una para las se ciudad ciudades banco_de_españa río puente"
ENGLISH = "the of and to in that was with for by it on war soldiers peace army"
CHINESE = "我们 的 在 是 和 了 也 都 他们 这 公园 音乐 学生 北京 机器学习 经济 ， 。"


def drawn(words, count=100, between=" "):
    random = np.random.default_rng(0)
    texts = (between.join(random.choice(words.split(), 20)) for _ in range(count))
    return [text.replace("_", " ") for text in texts]


def content(vocabulary):
    return {t for t, stop in zip(vocabulary.terms, vocabulary.is_stop, strict=True) if not stop}


def spelled(corpus):
    return [corpus.vocabulary.terms[term] for term in corpus.tokens]


def reloaded(vocabulary):
    return Vocabulary.from_json(json.loads(json.dumps(vocabulary.to_json())))


def test_german_has_its_stop_words_and_stems_but_keeps_a_listed_noun():
    corpus = build_corpus(drawn(GERMAN))
    vocabulary = reloaded(corpus.vocabulary)
    assert vocabulary.languages == ("de",) and corpus.notes == ["Language: de."]
    assert content(vocabulary) == {"gott", "häuser", "haus", "bäcker", "brot"}
    assert vocabulary.stems[vocabulary.index["häuser"]] == ("haus",)


def test_a_listed_word_that_clusters_or_is_a_name_is_content():
    texts = drawn(SPANISH)
    even = build_corpus([f"{text} trabajo" for text in texts])
    assert content(even.vocabulary) == {"ciudad", "ciudades", "banco de españa", "río", "puente"}
    assert "trabajo" in content(with_terms(even, ["Trabajo"]).vocabulary)
    clustered = [text + ", trabajo" * 4 * (row % 9 == 0) for row, text in enumerate(texts)]
    assert "trabajo" in content(build_corpus(clustered).vocabulary)


def test_one_language_does_not_stop_the_nouns_of_another():
    vocabulary = build_corpus(drawn(ENGLISH, 200) + drawn(GERMAN)).vocabulary
    assert vocabulary.languages == ("en", "de")
    assert "war" in content(vocabulary) and "nicht" not in content(vocabulary)


def test_the_setting_overrides_what_is_found():
    assert "nicht" in content(build_corpus(drawn(GERMAN), TextSettings(language="en")).vocabulary)
    named = TextSettings(min_count=1, language="DE, fr")
    assert content(build_corpus(["nicht brot", "avec pain"], named).vocabulary) == {"brot", "pain"}
    with pytest.raises(InputError, match=r"language must be .* de, .*'german'"):
        TextSettings(language="german")


def test_a_language_without_a_list_says_so():
    corpus = build_corpus(drawn("ஒரு இந்த கோப்பு அல்லது பிழை இல்லை பெயர் மதிப்பு"))
    assert corpus.vocabulary.languages == ("ta",) and "no list" in corpus.notes[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我用iPhone拍照。www.a.example北京", "我|用|iphone|拍照|北京"),
        ("ｺﾝﾋﾟｭｰﾀｰの勉強", "コンピューター|の|勉強"),
        ("ฉันทำงานที่โรงเรียน", "ฉัน|ทำงาน|ที่|โรงเรียน"),
    ],
)
def test_text_without_spaces_is_segmented(text, expected):
    assert spelled(build_corpus([text], EVERYTHING)) == expected.split("|")


def test_chinese_names_and_phrases_have_no_false_spaces():
    texts = drawn(CHINESE, between="")
    corpus = build_corpus([*texts, "北京的音乐"], keep=["机器", "北京的音乐"])
    vocabulary = reloaded(corpus.vocabulary)
    assert vocabulary.languages == ("zh",) and "机器 学习" in vocabulary.phrases
    assert {"机器学习", "公园"} <= content(vocabulary) and "我们" not in content(vocabulary)
    assert spelled(encode(["机器学习，北京的音乐"], vocabulary)) == ["机器学习", "北京的音乐"]
    (found,) = find_mentions(corpus, parse_categories("机器"))
    assert found.counts == {"机器": "".join(texts).count("机器")}
    assert with_terms(corpus, ["机器 学习"]) is corpus


def test_without_the_segmenter(monkeypatch):
    texts = drawn(CHINESE, between="")
    learned = build_corpus(texts).vocabulary
    with monkeypatch.context() as patch:
        patch.setattr(scripts, "can_segment", lambda: False)
        for work in (lambda: build_corpus(texts), lambda: encode(["北京"], learned)):
            with pytest.raises(InputError, match=r"extra 'segment'.* pip install icu4py"):
                work()
        by_hand = build_corpus(["机器学习 很 难"], EVERYTHING).vocabulary
    assert spelled(encode(["机器学习"], reloaded(by_hand))) == ["机器学习"]


def test_a_vocabulary_of_format_1_splits_text_as_it_did():
    file = Path(__file__).parents[3] / "saved_models/1/cate/vocabulary.json"
    vocabulary = Vocabulary.from_json(json.loads(file.read_text(encoding="utf-8")))
    corpus = encode(["Ice cream, the keel北京 mast of oven"] * 2, vocabulary)
    assert spelled(corpus) == ["ice cream", "the", "mast", "of", "oven"] * 2
    assert not corpus.repeats.any()
