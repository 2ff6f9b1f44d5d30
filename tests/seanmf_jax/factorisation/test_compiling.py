import collections
import functools

import jax
import numpy as np
import pytest
import scipy.sparse

import seanmf_jax
from seanmf_jax import least_squares, lmnn
from seanmf_jax.factorisation import sharding
from seanmf_jax.refinement import published
from topic_core.monitor import Monitor


@pytest.fixture
def compiled():
    """A list that grows with each program that is compiled."""
    events = []

    def listen(event, *_, **__):
        if event.endswith("backend_compile_duration"):
            events.append(event)

    jax.monitoring.register_event_duration_secs_listener(listen)
    jax.jit(lambda x: x + 1)(np.ones(1))
    assert events.pop()
    yield events
    jax.monitoring.unregister_event_duration_listener(listen)


@pytest.mark.parametrize("settings", [{}, {"refine": True, "metric": "diagonal"}])
def test_a_similar_corpus_and_more_iterations_compile_nothing(planted, settings, compiled):
    seanmf_jax.fit(planted[0], 4, tolerance=1.0, vote_rounds=1, **settings)
    compiled.clear()
    other = [text.replace("fruit19", "fruit18") for text in planted[0][40:]]
    assert len(seanmf_jax.fit(other, 4, seed=1, **settings).labels) == 560
    assert not compiled


@pytest.mark.parametrize("form", ["diagonal", "full"])
def test_no_round_compiles_once_the_matrices_have_their_form(planted, form, compiled, monkeypatch):
    after = []  # programs so far, which as a score never drops
    monkeypatch.setattr(published, "paper_pmi", lambda *_: after.append(len(compiled)) or after[-1])
    seanmf_jax.fit(planted[0][:200], 4, refine=True, rule="paper", metric=form, rounds=3)
    assert len(after) == 4
    assert after[-1] == after[1 if form == "diagonal" else 2]  # a full L makes them dense


def test_padding_changes_nothing(planted, fitted, monkeypatch):
    monkeypatch.setattr(sharding, "bucket", lambda size, _: size)
    tight = seanmf_jax.fit(planted[0], 4)
    assert tight.topics == fitted.topics
    np.testing.assert_allclose(tight.losses, fitted.losses, rtol=1e-5)
    np.testing.assert_allclose(tight.weights, fitted.weights, atol=1e-5)


def test_every_step_lowers_for_tpu_and_cuda(planted, monkeypatch):
    lowered, seen, run = collections.Counter(), set(), Monitor.run

    def export(function, *arguments):
        for platform in ("tpu", "cuda"):
            # It refuses custom calls that are not known to be stable, as the CPU's kernel is not.
            program = jax.export.export(function, platforms=[platform])(*arguments).mlir_module()
            assert "csr_sparse_dense" not in program
        lowered[function.__name__] += 1

    def exporting(monitor, stage, function, *arguments):
        if (key := (function, jax.tree.structure(arguments))) not in seen:
            seen.add(key)
            export(function, *arguments)
        return run(monitor, stage, function, *arguments)

    monkeypatch.setattr(Monitor, "run", exporting)
    for form in ("diagonal", "full"):
        settings = {"refine": True, "rule": "paper", "rounds": 1, "metric": form}
        seanmf_jax.fit(planted[0][:200], 4, categories="river1", **settings)
    tall = jax.ShapeDtypeStruct((10**6, 8), np.float32)
    export(least_squares.nonnegative_least_squares, tall, np.eye(8, dtype=np.float32))
    for diagonal in (False, True):
        problem = lmnn.prepare(
            scipy.sparse.eye_array(8), [0, 1] * 4, lmnn.Config(diagonal=diagonal)
        )
        train = functools.partial(lmnn.train, features=8, diagonal=diagonal, steps=2)
        train.__name__ = "train"
        export(jax.jit(train), problem, 0.1)
    assert set(lowered) == {
        *("sharpen", "start_from_basis", "start_from_terms", "advance", "summarise"),
        *(
            "sharded_tally",
            "sharded_recount",
            "train",
            "nonnegative_least_squares",
        ),
    }
