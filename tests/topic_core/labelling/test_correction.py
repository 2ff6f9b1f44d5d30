import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit

from topic_core.arrays.vectors import unit_rows
from topic_core.labelling import correction
from topic_core.labelling.correction import Correction, corrected, fit_correction
from topic_core.labelling.verdicts import UNKNOWN

SHAPES = [(4,), (2,), (5, 2), (3, 2), (2, 2)]  # of a correction's fields


@pytest.fixture(scope="module")
def random_reading(make_reading):
    def make(size, seed=0):
        random = np.random.default_rng(seed)
        terms = unit_rows(random.random((size, 5)) * (random.random((size, 5)) < 0.6))
        return make_reading(random.uniform(0.05, 0.45, (size, 2)), terms=terms)._replace(
            mentioned=random.random((size, 2)), vectors=random.normal(size=(size, 3))
        )

    return make


def slow_chances(reading, weights):
    chances, terms = np.zeros(reading.chances.shape), reading.terms.toarray()
    for (i, k), before in np.ndenumerate(reading.chances):
        signs = [logit(before), logit(reading.in_scope[i]), reading.mentioned[i, k], 1]
        chances[i, k] = expit(
            logit(before)
            + np.dot(weights.shared, signs)
            + weights.bias[k]
            + terms[i] @ weights.term_weights[:, k]
            + reading.vectors[i] @ weights.vector_weights[:, k]
            + reading.shares[i] @ weights.share_weights[:, k]
        )
    return chances


def test_a_correction_against_a_loop(random_reading):
    random, reading = np.random.default_rng(1), random_reading(20)
    weights = Correction._make(random.normal(size=shape) / 2 for shape in SHAPES)
    after, expected = corrected(reading, weights), slow_chances(reading, weights)
    np.testing.assert_allclose(after.chances, expected, atol=1e-6)
    np.testing.assert_allclose(after.shares, expected / expected.sum(1)[:, None], atol=1e-6)
    np.testing.assert_allclose(after.in_scope, expected.sum(1).clip(max=1), atol=1e-6)


def test_no_correction_gives_a_category_to_a_text_without_words(make_reading):
    empty = make_reading([[0, 0]], terms=np.zeros((1, 5)))._replace(
        has_words=np.array([False]), vectors=np.zeros((1, 3))
    )
    after = corrected(empty, Correction._make(map(np.zeros, SHAPES))._replace(bias=np.full(2, 50)))
    assert not (after.chances.any() or after.shares.any() or after.in_scope.any())


def test_the_fit_is_the_most_probable_correction(random_reading):
    """The reference searches the same weights, with the gradient by finite differences."""
    checked, sample = random_reading(8), random_reading(50, seed=1)
    values = np.random.default_rng(2).integers(2, size=(8, 2))
    values[:3, 1] = UNKNOWN
    fitter = correction._Fitter(checked, values, sample, None)
    spreads = (correction._SHARED_SPREADS, correction._BIAS_SPREAD, fitter.term_spread)
    spreads += (fitter.scales[0], fitter.scales[-1])

    def unpacked(flat):
        parts = np.split(flat, np.cumsum(list(map(np.prod, SHAPES)))[:-1])
        found = Correction._make(
            part.reshape(shape) * spread
            for part, shape, spread in zip(parts, SHAPES, spreads, strict=True)
        )
        usual = sample.vectors.mean(0) @ found.vector_weights
        return found._replace(bias=found.bias - usual - sample.shares.mean(0) @ found.share_weights)

    def loss(flat):
        chances = slow_chances(checked, unpacked(flat))
        likelihoods = np.where(values == 1, chances, 1 - chances)[values != UNKNOWN]
        return flat @ flat / 2 - np.log(likelihoods).sum()

    best = unpacked(minimize(loss, np.zeros(sum(map(np.prod, SHAPES)))).x)
    found, left_out = fit_correction(checked, values, sample, None)
    np.testing.assert_allclose(slow_chances(sample, found), slow_chances(sample, best), atol=5e-3)
    assert left_out is None and np.abs(slow_chances(sample, best) - sample.chances).mean() > 0.05


def test_a_left_out_row_is_scored_without_its_own_verdict(random_reading):
    checked = random_reading(43)
    values = (checked.vectors[:, :2] > 0).astype(np.int8)
    flipped = values.copy()
    flipped[17] = 1 - flipped[17]
    first, second = (fit_correction(checked, v, checked, None)[1] for v in (values, flipped))
    np.testing.assert_array_equal(first.vectors, checked.vectors)
    np.testing.assert_allclose(first.chances[17], second.chances[17], atol=1e-6)
    assert np.abs(first.chances - second.chances).max() > 0.01
    assert np.mean((first.chances > 0.5) == values) > 0.8


def test_a_term_learns_from_one_that_is_like_it(make_reading):
    """Terms 2 and 3 are in no checked row, and have the vectors of terms 0 and 1."""
    terms, vectors = np.eye(4)[np.arange(40) % 2], np.tile(np.eye(2, dtype="f4"), (2, 1))
    checked = make_reading(np.full((40, 1), 0.5), terms=terms)
    sample = make_reading(np.full((4, 1), 0.5), terms=np.eye(4))
    alone, helped = (
        corrected(sample, fit_correction(checked, terms[:, :1], sample, given)[0]).chances[2:, 0]
        for given in (None, vectors)
    )
    assert alone[0] == pytest.approx(alone[1]) and helped[0] > 0.7 > 0.3 > helped[1]
