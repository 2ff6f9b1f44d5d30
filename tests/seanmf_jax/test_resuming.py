import itertools

import numpy as np
import pytest

import seanmf_jax
from seanmf_jax.factorisation import restarts, sharding
from topic_core.monitor import Monitor
from topic_core.storage.checkpoints import Checkpoints

SHORT = {"max_iterations": 8, "vote_rounds": 3}


@pytest.fixture
def steps(monkeypatch):
    """The stage of each compiled step that has run."""
    done, run = [], Monitor.run
    monkeypatch.setattr(sharding, "_MOST_ROUNDS", 1)
    monkeypatch.setattr(Monitor, "run", lambda *given: done.append(given[1]) or run(*given))
    return done


def kill_after_saving(monkeypatch, chances):
    """Save at that chance to do so, and stop at the next."""
    count = itertools.count()

    def due(_):
        if (now := next(count)) > chances:
            raise KeyboardInterrupt
        return now == chances

    monkeypatch.setattr(Checkpoints, "due", property(due))


@pytest.mark.parametrize(
    ("settings", "chances"),
    [
        ({"num_topics": 4, "restarts": 3, "categories": "river1"}, 6),
        ({"num_topics": "auto", "min_topics": 3, "max_topics": 4}, 31),
        ({"num_topics": 4, "refine": True, "metric": "diagonal"}, 37),
        ({"num_topics": 4, "refine": True, "rule": "paper", "rounds": 2}, 27),
    ],
)
def test_a_fit_killed_again_and_again_ends_the_same_and_repeats_little(
    planted, settings, chances, steps, tmp_path, monkeypatch
):
    # With a name, the first solution is found faulty, so that a repair is resumed too.
    repairs = []
    monkeypatch.setattr(restarts, "_reseeded", lambda _, found, *__: found.terms[:, :4])
    monkeypatch.setattr(
        restarts,
        "_empty_or_repeated",
        lambda _, sizes, named: np.full(
            len(sizes), named and (repairs.append(0) or len(repairs) < 2)
        ),
    )
    whole = seanmf_jax.fit(planted[0][:400], **settings, **SHORT)
    needed, kills, resumed = len(steps), 0, None
    while resumed is None:
        assert kills < 15, "The fit makes no progress."
        kill_after_saving(monkeypatch, chances)
        repairs.clear()
        try:
            resumed = seanmf_jax.fit(planted[0][:400], checkpoint_dir=tmp_path, **settings, **SHORT)
        except KeyboardInterrupt:
            kills += 1
    assert kills >= 2
    assert len(steps) - 2 * needed <= 4 * kills
    np.testing.assert_array_equal(resumed.weights, whole.weights)
    np.testing.assert_array_equal(resumed.losses, whole.losses)
    assert resumed.topics == whole.topics
    assert (resumed.refinement, resumed.topic_curve) == (whole.refinement, whole.topic_curve)


def test_other_texts_or_settings_start_afresh(planted, steps, tmp_path, monkeypatch):
    def count(texts=planted[0], **settings):
        steps.clear()
        seanmf_jax.fit(texts, 4, checkpoint_dir=tmp_path, **SHORT, **settings)
        return steps.count("start")

    afresh = count()
    assert not any(path.is_dir() for path in tmp_path.glob("*/*"))  # too short to be saved
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        kill_after_saving(patch, 12)
        count()
    assert count(seed=1) == count(planted[0][1:]) == count(alpha=0.5) == afresh > 0
    assert count() == 0
