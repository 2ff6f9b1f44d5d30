import jax
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from seanmf_jax import lmnn
from topic_core import InputError

loss = jax.jit(lmnn.loss)

# metric-learn 0.7.0 on `blobs()`, with LMNN(n_neighbors=3, init="identity", regularization=0.5,
# learn_rate=1e-5, convergence_tol=1e-7, max_iter=5000). It needs an older scikit-learn than ours.
PEER_FIRST_LOSS, PEER_LAST_LOSS = 1400.5312, 367.4507
PEER_MAHALANOBIS = [
    [0.4630, 0.0598, -0.0138, -0.0119],
    [0.0598, 0.3398, -0.0183, -0.0052],
    [-0.0138, -0.0183, 0.1206, 0.0032],
    [-0.0119, -0.0052, 0.0032, 0.0926],
]


def blobs():
    """Three classes that differ in two features, and two features of loud noise."""
    labels = np.repeat(np.arange(3), 20)
    samples = np.random.RandomState(0).normal(size=(60, 4)) * [0.6, 0.6, 3, 3]
    samples[:, :2] += np.array([[0, 0], [2, 0], [0, 2]])[labels]
    return samples, labels


def slow_loss(metric, samples, labels, config):
    def distance(i, j):
        return np.sum((metric @ (samples[i] - samples[j])) ** 2)

    pairs = []
    for i, sample in enumerate(samples):
        nearest = [j for j in np.argsort(((samples - sample) ** 2).sum(1)) if j != i]
        impostors = [k for k in nearest if labels[k] != labels[i]][: config.impostors]
        for j in [j for j in nearest if labels[j] == labels[i]][: config.targets]:
            push = np.mean([max(0, 1 + distance(i, j) - distance(i, k)) for k in impostors])
            pairs.append((1 - config.push_weight) * distance(i, j) + config.push_weight * push)
    return np.mean(pairs)


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("convert", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("seed", range(2))
def test_loss_matches_loops_even_where_a_label_is_too_small(seed, convert, diagonal):
    rng = np.random.default_rng(seed)
    samples = np.float32(rng.random((14, 8)) * (rng.random((14, 8)) < 0.7))
    labels = np.array([0] * 11 + [1, 1, 2])
    metric = rng.normal(size=8 if diagonal else (8, 8))
    config = lmnn.Config(diagonal=diagonal, impostors=4, push_weight=0.3)
    expected = slow_loss(np.diag(metric) if diagonal else metric, samples, labels, config)
    found = loss(metric, lmnn.prepare(convert(samples), labels, config))
    assert found == pytest.approx(expected, rel=1e-4)


def test_matches_metric_learn():
    # It sums over 180 pairs and 40 impostors, with a weight of a half on both terms.
    config = lmnn.Config(impostors=40, push_weight=40 / 41, steps=600, learning_rate=0.01)
    result = lmnn.fit(*blobs(), config)
    losses = result.losses * 180 * 41 / 2
    assert losses[0] == pytest.approx(PEER_FIRST_LOSS, rel=1e-4)
    assert losses[-1] == pytest.approx(PEER_LAST_LOSS, rel=1e-3)
    np.testing.assert_allclose(result.metric.T @ result.metric, PEER_MAHALANOBIS, atol=0.01)


def test_a_diagonal_metric_shrinks_the_noise_and_stays_sparse():
    samples, labels = blobs()
    config = lmnn.Config(diagonal=True, impostors=40, push_weight=0.95)
    result = lmnn.fit(scipy.sparse.csr_array(samples), list("abc"[n] for n in labels), config)
    assert np.abs(result.metric[2:]).max() < np.abs(result.metric[:2]).min()
    moved = result.transform(scipy.sparse.csr_array(samples))
    np.testing.assert_allclose(moved.toarray(), samples * result.metric)


@pytest.mark.parametrize("samples", [np.ones((3, 2)), np.ones(2), np.full((2, 2), np.nan)])
def test_bad_samples_are_refused(samples):
    with pytest.raises(InputError, match="samples"):
        lmnn.fit(samples, [0, 1])


@pytest.mark.parametrize("diagonal", [False, True])
def test_a_dataframe_and_a_column_of_labels_give_what_arrays_give(diagonal):
    random, config = np.random.default_rng(0), lmnn.Config(diagonal=diagonal, steps=5)
    samples, labels = random.normal(size=(40, 3)), random.choice(["a", "b"], 40)
    table = pd.DataFrame(samples, index=np.arange(40)[::-1], columns=list("xyz")).assign(
        kind=labels
    )
    expected = lmnn.fit(samples, labels, config)
    for column in (table.kind, table[["kind"]], labels[:, None]):
        learned = lmnn.fit(table[list("xyz")], column, config)
        np.testing.assert_allclose(learned.metric, expected.metric, atol=1e-6)
    moved = learned.transform(table[list("xyz")])
    assert moved.index.equals(table.index)
    np.testing.assert_allclose(moved, expected.transform(samples), atol=1e-5)
    with pytest.raises(InputError, match="must all be numbers"):
        lmnn.fit(table, labels)
    with pytest.raises(InputError, match="one label for each"):
        lmnn.fit(samples, table[["x", "kind"]])


def test_the_rate_and_the_push_can_be_swept_by_vmap():
    random = np.random.default_rng(0)
    problem = lmnn.prepare(random.normal(size=(40, 3)), random.integers(2, size=40), lmnn.Config())

    def trained(rate, push):
        return lmnn.train(problem._replace(push_weight=push), rate, 3, False, 4)[0]

    rates, pushes = np.array([[0.01, 0.1], [0.2, 0.9]], np.float32)
    np.testing.assert_allclose(
        jax.vmap(trained)(rates, pushes), list(map(trained, rates, pushes)), atol=1e-5
    )
