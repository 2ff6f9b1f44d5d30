import json

import numpy as np
import pytest

from topic_core import TextSettings, Vocabulary, build_corpus, encode

FOOTER = (
    " Legal Notice: this message is confidential, and Acme Holdings accepts no liability for any"
    " penalty that follows from reading it."
)
STORY = "Mayor Quimby opened the new Springfield monorail on 3 May, before 1,200 cheering people."


def spelled(corpus):
    documents = np.split(corpus.tokens, corpus.offsets[1:-1])
    return [[corpus.vocabulary.terms[term] for term in document] for document in documents]


def learned(corpus):
    saved = corpus.vocabulary.to_json()
    return {name: saved[name] for name in ("terms", "counts", "phrases", "leads_name")}


@pytest.fixture(scope="module")
def clean(themed):
    return build_corpus(themed.texts[:600])


def test_a_clean_corpus_is_left_alone(clean):
    assert not clean.repeats.any() and not clean.vocabulary.boilerplate and not clean.notes


def test_what_counts_as_a_copy():
    copies = [
        STORY.upper(),
        STORY.replace(" ", " -- "),
        STORY.replace("3", "14") + " www.a.example",
    ]
    others = [STORY.replace("new", "old"), " ".join(STORY.split()[::-1]), "", "", "12", "12"]
    repeats = build_corpus([STORY, *copies, *others]).repeats
    assert repeats.tolist() == [False] + [True] * len(copies) + [False] * len(others)


def test_a_short_answer_that_many_give_stays_a_term():
    corpus = build_corpus(["Too expensive!"] * 40)
    assert corpus.repeats.tolist() == [False] * 5 + [True] * 35
    assert spelled(corpus)[-1] == ["too", "expensive"]


def test_copies_change_nothing_but_keep_their_tokens(themed):
    texts = [*themed.texts[:600], STORY]
    once, often = build_corpus(texts), build_corpus(texts + [STORY, texts[0]] * 100)
    assert learned(often) == learned(once) and spelled(often)[-1] == spelled(once)[0]
    assert "200" in often.notes[0]
    off = TextSettings(skip_copies=False, skip_boilerplate=False, phrases=False)
    kept = build_corpus(texts + [STORY] * 100, off)
    assert "monorail" in kept.vocabulary.index and not kept.repeats.any()


def test_a_footer_goes_and_nothing_else(themed, clean):
    texts = [text + FOOTER * (row % 2) for row, text in enumerate(themed.texts[:600])]
    corpus = build_corpus(texts)
    assert learned(corpus) == learned(clean) and spelled(corpus) == spelled(clean)
    assert f"{300 * len(FOOTER.split()):,}" in corpus.notes[0] and "legal notice" in corpus.notes[0]
    assert "acme holdings" in "".join(
        build_corpus(texts, TextSettings(skip_boilerplate=False)).vocabulary.terms
    )

    loaded = Vocabulary.from_json(json.loads(json.dumps(corpus.vocabulary.to_json())))
    new = [FOOTER + " goal, oven, comet " + FOOTER, "a penalty", STORY + " keel"]
    assert spelled(encode(new, loaded))[:2] == [["goal", "oven", "comet"], ["penalty"]]
    assert spelled(encode(new * 30, loaded)) == [spelled(encode([t], loaded))[0] for t in new] * 30


def test_a_story_under_many_names_is_a_copy_that_can_be_labelled(themed, clean):
    story = f"{STORY} The goal was a penalty."
    corpus = build_corpus(themed.texts[:600] + [f"@user{n} {story}" for n in range(200)])
    assert learned(corpus) == learned(clean) and corpus.repeats[600:].all()
    assert "goal" in spelled(corpus)[-1]


def test_a_corpus_of_stock_sentences_is_not_emptied():
    stock = [" ".join(f"{letter}{n}" for n in range(13)) for letter in "abcdefgh"]
    corpus = build_corpus([f"{first}. {second}" for first in stock for second in stock])
    assert not corpus.repeats.any() and not corpus.vocabulary.boilerplate
