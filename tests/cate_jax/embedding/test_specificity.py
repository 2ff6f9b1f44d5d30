import itertools

import numpy as np
import pytest
import scipy.sparse
import scipy.stats

from cate_jax import Config, Parameters
from cate_jax.embedding import specificity
from topic_core import TextSettings, build_corpus
from topic_core.text.passages import Passages

EVERY_WORD = TextSettings(min_count=1, phrases=False)


def random_parameters(terms, dimension=16):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(terms, dimension)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return Parameters(vectors, vectors, vectors[:1], vectors[:0], random.normal(size=terms))


@pytest.mark.parametrize(("window", "chunk"), [(1, 1000), (3, 1000), (3, 7), (4, 2)])
def test_contexts_match_a_loop_over_pairs(window, chunk, monkeypatch):
    monkeypatch.setattr("topic_core.text.passages._PART_TOKENS", chunk)
    random = np.random.default_rng(window)
    words = ["the", "of", "ant", "bee", "cow", "doe"]
    texts = [" ".join(random.choice(words, random.integers(12))) for _ in range(20)]
    corpus = build_corpus(texts, EVERY_WORD)
    index = corpus.vocabulary.index
    expected = np.zeros((len(index), len(index)))
    for text in texts:
        for (i, a), (j, b) in itertools.permutations(enumerate(text.split()), 2):
            expected[index[a], index[b]] += abs(i - j) <= window and not {a, b} & {"the", "of"}
    found = specificity.count_contexts(corpus, ~corpus.vocabulary.is_stop, window)
    np.testing.assert_array_equal(found.toarray(), expected)


@pytest.mark.parametrize("kappa", [10, 40, 120])
def test_the_concentration_of_contexts_drawn_from_a_vmf_is_recovered(kappa):
    drawn = scipy.stats.vonmises_fisher(np.eye(30)[0], kappa, seed=0).rvs(2000)
    # Two terms with opposite contexts, so that the words share no direction.
    vectors = np.concatenate([np.zeros((2, 30)), drawn, -drawn])
    contexts = scipy.sparse.lil_array((4002, 4002))
    contexts[0, 2:2002] = contexts[1, 2002:] = 1
    found = specificity.context_concentration((contexts + contexts.T).tocsr(), vectors)
    np.testing.assert_allclose(found[:2], kappa, rtol=0.05)


def test_peers_are_two_steps_of_a_random_walk():
    random = np.random.default_rng(0)
    counts = random.integers(0, 5, (6, 6))
    counts = counts + counts.T
    counts[5] = counts[:, 5] = 0
    values = random.normal(size=6)
    walk = np.sqrt(counts[:5, :5]) / np.sqrt(counts[:5]).sum(1, keepdims=True)
    found = specificity.mean_over_peers(scipy.sparse.csr_array(counts), values)
    np.testing.assert_allclose(found, [*walk @ walk @ values[:5], values[5]])


def test_words_of_every_theme_are_less_specific_than_those_of_one(fitted, themed):
    own = [fitted.specificity(term) for term in themed.terms["sailing"]]
    everywhere = [fitted.specificity(term) for term in ("barm", "dilp", "fovr", "kumt", "garn")]
    assert max(everywhere) < min(own)


@pytest.mark.parametrize("texts", [["ant", "the bee"], ["ant ant", "bee", "cow of doe"]])
def test_kappa_is_positive_and_finite_for_terms_with_no_or_one_context(texts):
    corpus = build_corpus(texts, EVERY_WORD)
    trained = ~corpus.vocabulary.is_stop
    parameters = random_parameters(len(trained))
    kappa = specificity.estimate_specificity(Passages.whole(corpus), parameters, trained, Config())
    assert np.isfinite(kappa).all()
    np.testing.assert_array_equal(kappa > 0, trained)


def test_the_papers_algorithm_reports_the_kappa_that_it_learned():
    corpus = build_corpus(["ant bee the cow"], EVERY_WORD)
    trained, parameters = ~corpus.vocabulary.is_stop, random_parameters(4)
    kappa = specificity.estimate_specificity(corpus, parameters, trained, Config.paper())
    np.testing.assert_array_equal(kappa, np.exp(parameters.log_specificity) * trained)
