import itertools
import types

import jax
import numpy as np
import pytest
import scipy.sparse

from seanmf_jax.refinement.regrouping import merge_topics
from seanmf_jax.topics.coherence import agreement, paper_pmi, topic_pairs
from seanmf_jax.topics.ranking import coherent_terms
from seanmf_jax.topics.votes import Count, recount, tally
from seanmf_jax.topics.weights import Topics
from topic_core.arrays.ragged import Ragged
from topic_core.arrays.sparse import SparseMatrix
from topic_core.text.near_duplicates import NearDuplicates


def shares(rows):
    return rows / rows.sum(axis=1, keepdims=True)


def information(joint):
    joint = joint / joint.sum()
    return np.sum(joint * np.log(joint / np.outer(joint.sum(0), joint.sum(1))))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def documents(rng):
    return [rng.choice(12, rng.integers(2, 5), replace=False) for _ in range(40)]


@pytest.fixture
def bags(documents):
    return Ragged(np.concatenate(documents), np.cumsum([0, *map(len, documents)]), 12)


def slow_pairs(documents, votes):
    return sum(
        np.outer(votes[first], votes[second]) / (len(document) - 1)
        for document in documents
        for first, second in itertools.permutations(document, 2)
    )


def test_votes_match_the_dense_rule(bags, rng):
    counts, weights = bags.document_term().toarray(), rng.random((40, 3), np.float32)
    matrix, count = (
        SparseMatrix.from_scipy(bags.document_term().T),
        Count(*[tally(counts.T, weights)] * 3),
    )
    prior = (counts.T @ shares(weights)).sum(0) ** 0.25
    for _ in range(3):
        tallies = counts.T @ shares(weights)
        votes = shares(prior * tallies / tallies.sum(0))
        weights = (counts @ votes) ** 4
        count = jax.jit(recount)(matrix, count)
        np.testing.assert_allclose(count.votes, votes, atol=1e-5)


def test_agreement_scores_term_pairs_by_the_other_documents(documents, bags, rng):
    votes = shares(rng.random((12, 3)) ** 4)
    pairs = slow_pairs(documents, votes)
    np.testing.assert_allclose(topic_pairs(bags.document_term(), votes), pairs, rtol=1e-5)
    found = agreement(Topics(votes, np.ones(12), votes, []), bags)
    for row in (0, 1, 7):
        others = slow_pairs(documents[1 - row % 2 :: 2], votes)
        chance = np.outer(others.sum(1), others.sum(1)) / others.sum()
        own = slow_pairs([documents[row]], votes) * np.log((others + 0.5) / (chance + 0.5))
        assert found[row] == pytest.approx(own.sum() * 40 / pairs.sum(), abs=1e-5)


def test_paper_pmi_matches_loops(documents, bags):
    together = np.zeros((12, 12))
    for document in documents[:8]:
        for pair in itertools.permutations(document, 2):
            together[pair] += 1
    totals, terms = together.sum(1), np.arange(6)
    scores = [
        np.log(together[i, j] * totals.sum() / totals[i] / totals[j]) if together[i, j] else 0
        for i, j in itertools.combinations(terms, 2)
    ]
    assert 0 in scores
    assert paper_pmi(bags.document_term()[:8], [terms]) == pytest.approx(np.mean(scores))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("fixed", [0, 2])
def test_merging_matches_a_search_of_all_pairs(seed, fixed):
    pairs = np.random.default_rng(seed).random((9, 9)) ** 3
    pairs += pairs.T
    groups = np.eye(9)
    while groups.shape[1] > 4:
        options = []
        for kept, gone in itertools.combinations(range(fixed, groups.shape[1]), 2):
            merged = groups.copy()
            merged[:, kept] += merged[:, gone]
            options.append(np.delete(merged, gone, axis=1))
        groups = max(options, key=lambda merged: information(merged.T @ pairs @ merged))
    np.testing.assert_array_equal(merge_topics(pairs, 4, fixed), groups)


def test_lists_leave_out_inflections_and_put_strangers_last():
    vocabulary = types.SimpleNamespace(
        stems=[(s,) for s in ("cat", "cat", "tax", "dog", "fur", "nil")]
    )
    counts = scipy.sparse.csr_array([[1, 1, 0, 1, 1, 1]] * 3 + [[0, 0, 1, 0, 0, 0]] * 3)
    weights = np.array([[1.0], [0.9], [0.8], [0.7], [0.6], [0.0]])
    (found,) = coherent_terms(weights, None, counts, 5, lambda: NearDuplicates(vocabulary).admit)
    assert found.tolist() == [0, 3, 4, 2]
