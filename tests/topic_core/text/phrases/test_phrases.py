import math
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from topic_core import TextSettings, build_corpus, encode

UNITS = ["aa bb", "bb cc", "dd of ee", "aa bb cc ff", "gg hh ii", "the", "of", ",", *"jklmnopq"]


def drawn_texts(seed, count=60):
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(UNITS, random.integers(0, 25))) for _ in range(count)]


def reference_phrases(texts, threshold, least):
    counts, documents = Counter(), defaultdict(set)
    clauses = [(row, part.split()) for row, text in enumerate(texts) for part in text.split(",")]
    for row, words in clauses:
        for length in range(1, 5):
            for start in range(len(words) - length + 1):
                counts[run := tuple(words[start : start + length])] += 1
                documents[run].add(row)
    total, scored = sum(len(words) for _, words in clauses), []
    for run, count in counts.items():
        if len(set(run)) < max(len(run), 2) or "the" in run or "of" in (run[0], run[-1]):
            continue
        cuts = [cut for cut in range(1, len(run)) if run[cut - 1] != "of"]
        halves = [(run[:cut], run[cut + (run[cut] == "of") :]) for cut in cuts]
        chance = max(counts[left] * counts[right] for left, right in halves)
        score = math.log(count * total / chance) / math.log(total / count)
        rarest = min((counts[h] for pair in halves for h in pair if len(h) > 1), default=0)
        if len(documents[run]) >= least and score >= threshold and count >= 0.3 * rarest:
            scored.append((-len(run), -score, run))

    phrases, wins = [run for *_, run in sorted(scored)], Counter()
    for _, words in clauses:
        for run in phrases:
            for start in range(len(words)):
                if tuple(words[start : start + len(run)]) == run:
                    words[start : start + len(run)] = [None] * len(run)
                    wins[run] += 1
    return tuple(" ".join(run) for run in phrases if wins[run] >= least)


@pytest.mark.parametrize("seed", range(6))
def test_mining_matches_a_slow_reference(seed, monkeypatch):
    monkeypatch.setattr("topic_core.arrays.spans._SPAN_WORDS", 200)
    texts, threshold = drawn_texts(seed), (0.05, 0.2, 0.45)[seed % 3]
    chosen = TextSettings(
        min_count=1, phrase_threshold=threshold, phrase_min_documents=3, skip_copies=False
    )
    expected = reference_phrases(texts, threshold, 3)
    assert len(expected) > 2 and build_corpus(texts, chosen).vocabulary.phrases == expected


@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(st.integers(0, 1000), st.lists(st.text(max_size=20)), st.lists(st.sampled_from(UNITS)))
def test_encoding_agrees_with_building(seed, noise, keep):
    texts = drawn_texts(seed, 30) + noise
    corpus = build_corpus(texts, TextSettings(min_count=2, phrase_min_documents=2), keep)
    again = encode(texts, corpus.vocabulary)
    for name in ("tokens", "offsets", "repeats"):
        np.testing.assert_array_equal(getattr(again, name), getattr(corpus, name))


def test_contains_matches_a_slow_reference():
    vocabulary = build_corpus(drawn_texts(0), keep=["j j", "j", "aa", "bb cc"]).vocabulary
    expected = [[f" {b} " in f" {a} " for b in vocabulary.terms] for a in vocabulary.terms]
    assert np.sum(expected) > len(vocabulary)
    np.testing.assert_array_equal(vocabulary.contains.toarray(), expected)
