import jax
import numpy as np
import pytest
import scipy.sparse
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression

from topic_core.arrays.sparse import SparseMatrix
from topic_core.arrays.vectors import unit_rows, whitened
from topic_core.labelling import LabelSettings, Problem, Signals, Weights, graph, init, step
from topic_core.labelling.evidence import burstiness
from topic_core.labelling.fitting import label_corpus
from topic_core.labelling.linear_classifier import fit_linear_model
from topic_core.labelling.model import ABSENT, TERM_PRIOR, settle

WEIGHTS = Weights(mixture=0.6, words=2.0, neighbours=1.5, size=0.5)


def random_arrays(seed, size=30):
    random = np.random.default_rng(seed)
    vectors = whitened(random.normal(size=(size, 4)), 4)
    terms = random.random((size, 9)) * (random.random((size, 9)) < 0.4)
    edges = graph.neighbour_graph(vectors, 3, 0).toarray()
    return 2 * random.normal(size=(size, 3)), random.random((size, 3)), vectors, terms, edges


def as_problem(evidence, influence, vectors, terms, edges):
    terms, edges = (SparseMatrix.from_scipy(scipy.sparse.csr_array(x)) for x in (terms, edges))
    return Problem(evidence, influence, vectors, terms, terms.squared(), edges)


@pytest.mark.parametrize("seed", range(4))
def test_a_step_against_a_loop(seed):
    evidence, influence, x, terms, edges = arrays = random_arrays(seed)
    q = softmax(evidence, axis=1)
    members, within = q * influence, np.eye(4)
    for own in q.T:
        centre = own @ x / (own.sum() + 1)
        within -= (own.sum() + 1) / len(x) * np.outer(centre, centre)
    expected = evidence.copy()
    for (i, k), _ in np.ndenumerate(expected):
        size = members[:, k].sum()
        mean = members[:, k] @ x / (size + 1)
        densities = [multivariate_normal(at, within).logpdf(x[i]) for at in (mean, 0 * mean)]
        share, words = size / members.sum(), 0
        for uses in terms.T:
            others = [j for j in range(len(x)) if j != i]
            excess = sum(uses[j] * (members[j, k] - share * members[j].sum()) for j in others)
            words += uses[i] * excess / (uses @ members.sum(1) + TERM_PRIOR)
        words /= np.sqrt(3 * (size + 1) / (members.sum() + 3))
        parts = [densities[0] - densities[1], words, edges[i] @ q[:, k], np.log(size + 1)]
        expected[i, k] += np.dot(WEIGHTS, parts)
    problem = as_problem(*arrays)
    np.testing.assert_allclose(step(init(problem), problem, WEIGHTS).logits, expected, atol=1e-3)


def test_padding_changes_nothing():
    evidence, influence, vectors, terms, edges = arrays = random_arrays(0)
    more = ((0, 5), (0, 2))
    padded = as_problem(
        np.pad(evidence, more, constant_values=ABSENT),
        np.pad(influence, more),
        np.pad(vectors, ((0, 5), (0, 0))),
        np.pad(terms, more),
        np.pad(edges, (0, 5)),
    )
    plain, wide = (settle(init(p), p, WEIGHTS, 4).posterior for p in (as_problem(*arrays), padded))
    np.testing.assert_allclose(wide[:30, :3], plain, atol=1e-3)


def test_the_functions_work_under_jit_vmap_and_grad():
    problem = as_problem(*random_arrays(1))

    def fit(mixture, evidence):
        own = problem._replace(evidence=evidence)
        return step(init(own), own, WEIGHTS._replace(mixture=mixture)).posterior

    mixtures, evidences = np.array([0.0, 1.0]), np.stack([problem.evidence, -problem.evidence])
    one_by_one = [fit(*pair) for pair in zip(mixtures, evidences, strict=True)]
    np.testing.assert_allclose(jax.jit(jax.vmap(fit))(mixtures, evidences), one_by_one, atol=1e-5)

    def first(mixture):
        return fit(mixture, problem.evidence)[:, 0].sum()

    np.testing.assert_allclose(jax.grad(first)(0.5), (first(0.55) - first(0.45)) / 0.1, rtol=0.05)
    exported = jax.export.export(settle, platforms=["tpu", "cuda"])
    assert exported(init(problem), problem, WEIGHTS, 2).mlir_module()


def test_neighbours_against_sorting(monkeypatch):
    vectors = unit_rows(np.random.default_rng(0).normal(size=(700, 6)))
    expected = np.zeros((700, 700))
    np.put_along_axis(expected, np.argsort(-vectors @ vectors.T)[:, 1:5], 1, axis=1)
    expected += expected.T
    found = graph.neighbour_graph(vectors, 4, 0).toarray()
    np.testing.assert_allclose(found, expected / expected.sum(1, keepdims=True), atol=1e-6)

    monkeypatch.setattr(graph, "_BLOCK", 200)
    blocked = graph.neighbour_graph(vectors, 4, 0)
    assert scipy.sparse.csgraph.connected_components(blocked)[0] == 4
    assert (vectors * (blocked @ vectors)).sum(1).min() > 0.5
    assert not graph.neighbour_graph(vectors[:1], 4, 0).nnz


def test_burstiness_tells_a_subject_from_a_word_in_passing():
    random = np.random.default_rng(0)
    lengths = random.integers(10, 200, 5000)
    passing, subject = random.poisson(lengths / 200), 4 * (random.random(5000) < 0.05)
    found = burstiness(np.stack([passing, subject], axis=1), lengths)
    assert found[0] < 0.03 and found[1] > 0.6


def corpus_signals(cuts_across):
    """Three themes. The names either mean those, or are three places that cut across them."""
    random, size = np.random.default_rng(0), 900
    themes, places = (np.eye(3, dtype="f4")[random.integers(3, size=size)] for _ in range(2))
    vectors = np.hstack([3 * themes, 0.8 * places, np.zeros((size, 6))])
    vectors = unit_rows(vectors + 0.7 * random.normal(size=vectors.shape))
    truth = places if cuts_across else themes
    if cuts_across:
        mentions = places * (random.random((size, 1)) < 0.9) * 3
    else:  # as "world" is said in passing in sport
        mentions = np.roll(themes, 1, axis=1) * (random.random((size, 3)) < 0.05)
    near = vectors[:, :3] + 0.3 * random.normal(size=(size, 3))
    terms = scipy.sparse.csr_array(unit_rows(1.0 * (random.random((size, 50)) < 0.1)))
    lengths, mentions = np.full(size, 50), mentions.astype("f4")
    signals = Signals(vectors, vectors, terms, lengths, near, 0 * near, 0 * near, *[mentions] * 2)
    return signals, truth.argmax(1)


@pytest.mark.parametrize("cuts_across", [False, True])
def test_the_data_decide_between_meaning_and_mentions(cuts_across):
    signals, truth = corpus_signals(cuts_across)
    labels = label_corpus(signals, LabelSettings())
    np.testing.assert_allclose(labels.anchoring, cuts_across, atol=0.05)
    assert (signals.by_encoder.argmax(1) == truth).mean() < 0.9
    assert (labels.probabilities.argmax(1) == truth).mean() > 0.92


def test_a_category_of_which_nothing_is_known_gets_no_document():
    signals, _ = corpus_signals(False)
    for table in (signals.by_encoder, signals.mentions):
        table[:, 2] = 0
    assert not label_corpus(signals, LabelSettings()).probabilities[:, 2].any()


def test_the_student_is_logistic_regression():
    random = np.random.default_rng(0)
    terms = random.random((400, 12)) * (random.random((400, 12)) < 0.3)
    vectors = 1 + 0.3 * random.normal(size=(400, 2))
    both = np.hstack([terms, vectors])
    scores = (both - both.mean(0)) @ random.normal(size=(14, 3)) * 3
    classes = (scores + random.gumbel(size=(400, 3))).argmax(1)
    inputs = (scipy.sparse.csr_array(terms), np.zeros((12, 2)), vectors)
    student = fit_linear_model(*inputs, np.eye(3)[classes], classes == 0, 1.0)
    logits = terms @ student.weights + vectors @ student.meaning_weights + student.bias
    both[:, 12:] *= np.sqrt(5)  # the vectors' weights bear a fifth of the penalty
    found = softmax(logits[:, :3], axis=1), scipy.special.expit(logits[:, 3:])
    for own, target in zip(found, (classes, classes == 0), strict=True):
        reference = LogisticRegression().fit(both, target).predict_proba(both)[:, -own.shape[1] :]
        assert np.abs(own - reference).mean() < 0.02 < 0.2 < reference.std()
