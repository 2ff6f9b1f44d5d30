import itertools

import numpy as np
import pytest

from seanmf_jax import Config
from seanmf_jax.matrices.building import build_matrices, positive_pmi
from topic_core.arrays.ragged import Ragged
from topic_core.arrays.vectors import squared_norm

TERMS = 9


def bags_of(documents):
    offsets = np.cumsum([0, *map(len, documents)])
    return Ragged(np.array([t for d in documents for t in d], np.int32), offsets, TERMS)


def random_documents(seed):
    rng = np.random.default_rng(seed)
    return [rng.integers(TERMS, size=rng.integers(1, 8)).tolist() for _ in range(30)]


def slow_ppmi(documents):
    together = np.zeros((TERMS, TERMS))
    for document in documents:
        for first, second in itertools.product(document, repeat=2):
            together[first, second] += 1
    chance = np.outer(together.sum(1), together.sum(1)) / together.sum()
    return np.log(np.maximum(together / chance, 1)), together


@pytest.mark.parametrize("seed", range(3))
def test_paper_matrices_match_loops(seed):
    documents = random_documents(seed)
    stacked = build_matrices(bags_of(documents), Config.paper()).stacked().toarray()
    counts = np.array([np.bincount(document, minlength=TERMS) for document in documents])
    expected = np.hstack([counts.T, 0.1**0.5 * slow_ppmi(documents)[0]])
    np.testing.assert_allclose(stacked, expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_default_matrices_match_loops(seed):
    documents = random_documents(seed)
    matrices = build_matrices(bags_of(documents), Config())
    counts = np.array([np.bincount(document, minlength=TERMS) for document in documents])
    tfidf = (counts > 0) * (1 + np.log(np.maximum(counts, 1))) * np.log(31 / (counts > 0).sum(0))
    tfidf /= np.linalg.norm(tfidf, axis=1, keepdims=True)
    np.testing.assert_allclose(matrices.parts[0].toarray(), tfidf.T, atol=1e-5)
    ppmi, together = slow_ppmi(map(set, documents))
    np.testing.assert_allclose(matrices.parts[1].toarray(), ppmi * together**0.25, atol=1e-5)
    assert matrices.alpha * squared_norm(matrices.parts[1]) == pytest.approx(1.5 * 30)


@pytest.mark.parametrize("block", [7, 10**6])
@pytest.mark.parametrize("least", [1, 2, 4])
def test_pairs_that_met_least_go_when_there_are_too_many(least, block, monkeypatch):
    monkeypatch.setattr("seanmf_jax.matrices.building._BLOCK_PAIRS", block)
    documents = random_documents(0)[:9]
    ppmi, together = slow_ppmi(documents)
    assert ppmi[together == 1].any()
    found = positive_pmi(bags_of(documents).document_term(), most_pairs=np.sum(together >= least))
    np.testing.assert_allclose(found.toarray(), ppmi * (together >= least), atol=1e-5)


def test_alpha_zero_is_plain_nmf():
    matrices = build_matrices(bags_of(random_documents(0)), Config(alpha=0))
    assert (matrices.stacked() != matrices.parts[0]).nnz == 0


def test_windows_are_short_even_and_stay_inside_documents():
    documents = [list(range(9)), [], [1, 2], [3] * 4]
    windows = bags_of(documents).windows(4)
    assert windows.lengths.tolist() == [3, 3, 3, 2, 4]
    context = build_matrices(bags_of(documents), Config(window=4)).parts[1].toarray()
    assert context[6, 8] > 0
    assert context[0, 8] == 0
