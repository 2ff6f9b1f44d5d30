import re

import numpy as np
import pytest
import scipy.sparse

import seanmf_jax
from seanmf_jax import Config, lmnn
from seanmf_jax.matrices.building import Matrices, build_matrices
from seanmf_jax.refinement import held_out, published
from seanmf_jax.refinement.metric import apply_metrics, choose_form
from seanmf_jax.topics.trainer import Trainer
from topic_core.metrics import nmi


def test_eq_4_is_applied_and_clipped():
    rng = np.random.default_rng(0)
    parts = rng.random((4, 6)), rng.random((4, 4))
    full, diagonal = rng.normal(size=(6, 6)), np.array([1, -1, 2, 0.5])
    metrics = [lmnn.Result(metric, np.zeros(1)) for metric in (full, diagonal)]
    inputs = Matrices(None, None, tuple(map(scipy.sparse.csr_array, parts)), 0.1)
    first, second = apply_metrics(inputs, metrics, Config.paper()).parts
    np.testing.assert_allclose(first, np.maximum(parts[0] @ full.T, 0))
    np.testing.assert_allclose(second.toarray(), np.maximum(parts[1] * diagonal, 0))


def test_the_form_is_full_only_where_it_fits():
    assert choose_form(3505, 1000, Config()) == "full"
    assert choose_form(3505, 20_000, Config()) == "diagonal"
    assert choose_form(20_000, 1000, Config()) == "diagonal"
    assert choose_form(20_000, 1000, Config(alpha=0)) == "full"  # DML-NMF has no L2


@pytest.mark.parametrize(("alpha", "memory", "form"), [(0.1, 2, "full"), (0, 0, "diagonal")])
def test_the_paper_rule_returns_the_step_before_the_drop(planted, alpha, memory, form, monkeypatch):
    scores, scored = iter([1.0, 2.0, 1.5, 9.0]), []

    def scripted(_, top_terms):
        scored.append(top_terms)
        return next(scores)

    monkeypatch.setattr(published, "paper_pmi", scripted)
    config = Config.paper(num_topics=4, refine=True, alpha=alpha, metric_memory=memory)
    result = seanmf_jax.fit(planted[0][:200], config=config)
    assert result.learned.top_terms is scored[1]
    assert [entry["accepted"] for entry in result.refinement.rounds] == [True, True, False]
    assert result.metrics()["refinement"]["metric"] == form
    assert nmi(result.labels, planted[1][:200]) > 0.9
    unrefined = seanmf_jax.fit(planted[0][:200], config=config, refine=False)
    assert abs(result.losses[-1] / unrefined.losses[-1] - 1) > 0.01


def test_topics_that_cannot_be_bettered_come_back_unchanged(planted, fitted):
    result = seanmf_jax.fit(planted[0], 4, refine=True)
    assert [entry["move"] for entry in result.refinement.rounds][:2] == ["start", "metric"]
    assert "No round of refinement improved on held-out documents" in result.describe()
    np.testing.assert_array_equal(result.weights, fitted.weights)


def test_a_tiny_corpus_says_why_it_is_not_refined(planted):
    result = seanmf_jax.fit(planted[0][:100], 4, refine=True)
    assert "too few documents" in result.refinement.summary


@pytest.mark.parametrize("less_coherent", [False, True])
def test_a_poor_minimum_is_left_unless_coherence_would_fall(
    planted, fitted, less_coherent, monkeypatch
):
    """Start with one theme split over two topics, and two themes in one."""
    bags = fitted.corpus.of_terms(fitted.term_ids)
    groups = ["fruit\\d*[02468]$", "fruit\\d*[13579]$", "metal|music", "river"]
    start = [[bool(re.match(group, term)) for group in groups] for term in fitted.terms]
    trainer = Trainer(Config(refine=True, rounds=1, max_iterations=2))
    matrices = build_matrices(bags, trainer.config)
    first = trainer.train(matrices, 4, start=np.float32(start))
    if less_coherent:
        monkeypatch.setattr(held_out, "coherence", lambda topics, _: float(topics is first[0]))
    best, report = held_out.refine_on_held_out(trainer, bags, matrices, first, "diagonal")

    labels = (topics.weigh(bags.document_term(), Config()).argmax(1) for topics, _ in (first, best))
    before, after = (nmi(own, planted[1]) for own in labels)
    assert before < 0.9
    assert after == (before if less_coherent else pytest.approx(1, abs=0.02))
    assert bool(report.accepted) != less_coherent
