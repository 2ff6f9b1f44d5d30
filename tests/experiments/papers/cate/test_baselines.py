"""The baselines that we wrote, against loops, and what lies around those from packages."""

import itertools
import math
import sys
import types

import numpy as np
import pytest
import scipy.special
import scipy.stats

from cate_jax import Config
from experiments.papers.cache import Cache
from experiments.papers.cate.baselines import bert, etm, glove, lda, twe
from experiments.papers.cate.baselines.text import Text
from experiments.papers.extras import Unavailable
from topic_core import TextSettings, build_corpus, find_mentions, parse_categories

TEXTS = ["ant bee the cat ant", "", "dog ant bee", "ant bee the cat ant", "cat"]


@pytest.fixture(scope="module")
def text():
    return Text.of(build_corpus(TEXTS, TextSettings(min_count=1, phrases=False)))


def test_contexts_against_a_loop(text):
    documents = [["ant", "bee", "cat", "ant"], ["dog", "ant", "bee"], ["cat"]]  # no repeat or "the"
    assert list(text.sentences) == documents
    index, weights = text.corpus.vocabulary.index, [1, 0.5]
    expected = np.zeros((len(index), len(index)))
    for words in documents:
        for (i, a), (j, b) in itertools.permutations(enumerate(words), 2):
            expected[index[a], index[b]] += weights[abs(i - j) - 1] if abs(i - j) <= 2 else 0
    assert text.contexts(text.content.tokens, len(index), weights).toarray() == pytest.approx(
        expected
    )
    assert text.content.without_empty().document_term().sum(1).tolist() == [4, 3, 1]


def test_gloves_loss_against_a_loop():
    random = np.random.default_rng(0)
    p = glove.Parameters(*random.normal(size=(2, 4, 3)), *random.normal(size=(2, 4)))
    pairs = [(0, 1, 0.5), (2, 2, 3.0), (3, 0, 500.0)]
    expected = sum(
        min(x / glove.FULL_WEIGHT_COUNT, 1) ** 0.75
        * (p.words[i] @ p.contexts[j] + p.word_biases[i] + p.context_biases[j] - math.log(x)) ** 2
        for i, j, x in pairs
    )
    assert glove.loss(p, *map(np.array, zip(*pairs, strict=True))) == pytest.approx(expected, 1e-5)


def test_glove_puts_a_word_beside_its_theme(themed):
    text = Text.of(build_corpus(themed.texts))
    vectors = glove.glove_vectors(text, Config(dimension=8), epochs=10)
    units = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    themes = {term: theme for theme, terms in themed.terms.items() for term in terms}
    rows = units[[text.terms.index(term) for term in themes]]
    nearest, own = np.argsort(-rows @ rows.T)[:, 1], np.array(list(themes.values()))
    assert np.mean(own[nearest] == own) > 0.8  # chance gives 0.24
    assert not vectors[text.terms.index("the")].any()


def test_twes_loss_is_skip_grams_over_the_tokens():
    random = np.random.default_rng(0)
    topics, contexts = random.normal(size=(2, 3)), random.normal(size=(5, 3))
    pairs, noise = random.integers((2, 5), size=(40, 2)), random.dirichlet(np.ones(5)) * 5
    expected, neighbours = 0, np.zeros((5, 2))
    for topic, word in pairs:
        neighbours[word, topic] += 1
        fit = scipy.special.log_expit(topics[topic] @ contexts[word])
        fit += sum(
            noise[n] * scipy.special.log_expit(-topics[topic] @ contexts[n]) for n in range(5)
        )
        expected -= fit / np.sum(pairs[:, 0] == topic)
    assert twe.loss(topics, contexts, neighbours, noise) == pytest.approx(expected, 1e-5)


def test_twe_finds_the_best_topic_vectors():
    """With a context vector on each axis, the optimum is log(share of neighbours / noise)."""
    uses, neighbours = np.array([[6.0, 0], [3, 3]]), np.array([[3.0, 1], [1, 1]])
    words = np.array([[0.1, 0], [0, 0.1]])
    best = np.log(neighbours / neighbours.sum(0) / 0.5).T
    joined = twe.topical_vectors(words, np.eye(2), uses, neighbours, negatives=1)
    assert joined == pytest.approx(np.hstack([words, [best[0], best.mean(0)]]), abs=0.01)


def test_etms_loss_against_a_loop():
    random = np.random.default_rng(0)
    centre, log_variance, noise = random.normal(size=(3, 2, 3))
    terms = random.dirichlet(np.ones(4), 3).T
    entries = [(0, 1, 2.0), (0, 3, 1.0), (1, 0, 3.0), (0, 0, 0.0)]
    spread = np.exp(log_variance / 2)
    shares = scipy.special.softmax(centre + spread * noise, axis=1)
    expected = -sum(count * math.log(shares[d] @ terms[t]) for d, t, count in entries)
    for mean, deviation in zip(centre.flat, spread.flat, strict=True):
        posterior = scipy.stats.norm(mean, deviation)
        expected -= posterior.entropy() + posterior.expect(scipy.stats.norm.logpdf)
    batch = etm.Batch(None, *map(np.array, zip(*entries, strict=True)))
    assert etm.loss(centre, log_variance, terms, batch, noise) == pytest.approx(expected / 2, 1e-4)


def test_each_name_gets_a_topic_of_its_own(text):
    mentions = find_mentions(text.corpus, parse_categories("ant, bee"))
    uses = np.zeros((len(text.terms), 3))
    uses[[text.terms.index("ant"), text.terms.index("bee")]] = [[0, 60, 40], [1, 9, 0]]
    assert lda.match_topics(uses, mentions).tolist() == [2, 1]


def test_principal_components_keep_the_distances_of_flat_data():
    random = np.random.default_rng(0)
    states = 5 + random.normal(size=(20, 2)) @ random.normal(size=(2, 7))
    reduced, centred = bert.principal_components(states, 2), states - states.mean(0)
    assert reduced @ reduced.T == pytest.approx(centred @ centred.T)


def test_an_unreachable_bert_is_unavailable(monkeypatch):
    def unreachable(name):
        raise OSError("No connection.\nLong advice.")

    nothing = types.SimpleNamespace(set_verbosity_error=lambda: None)
    loader = types.SimpleNamespace(from_pretrained=unreachable)
    transformers = types.SimpleNamespace(logging=nothing, AutoTokenizer=loader)
    monkeypatch.setitem(sys.modules, "torch", nothing)
    monkeypatch.setitem(sys.modules, "transformers", transformers)
    with pytest.raises(Unavailable, match=r"^some/bert could not be loaded: No connection\.$"):
        bert.bert_states(["ant"], "some/bert", 4)


def test_the_cache_keeps_rows_by_term_and_entries_by_scope_and_key(tmp_path):
    Cache(str(tmp_path), "text").rows(("fit", 1), ["a", "b"], lambda: np.array([[1], [2]]))
    later = Cache(str(tmp_path), "text")
    assert later.rows(("fit", 1), ["b", "c", "a"], pytest.fail).tolist() == [[2], [0], [1]]
    assert later.value(("fit", 2), lambda: {"é": [1]}) == {"é": [1]}
    assert Cache(str(tmp_path), "other text").value(("fit", 2), lambda: 3) == 3
