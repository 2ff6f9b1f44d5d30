"""A refinement that must win on documents that it has not seen.

Each move is made on four fifths of the corpus and scored on the rest. Only a winner is carried
over to the whole corpus, where it must also keep the coherence and diversity of the first topics.
"""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from seanmf_jax import lmnn
from seanmf_jax.factorisation.restarts import TooManyTopicsError
from seanmf_jax.least_squares import TINY
from seanmf_jax.matrices.building import Matrices, build_matrices
from seanmf_jax.refinement.metric import apply_metrics, learn_metrics
from seanmf_jax.refinement.record import Refinement
from seanmf_jax.refinement.regrouping import merge_topics
from seanmf_jax.topics.coherence import agreement, coherence, distinctness, topic_pairs
from seanmf_jax.topics.trainer import Fitted, Trainer
from seanmf_jax.topics.weights import Topics
from topic_core.arrays.ragged import Ragged

_HELD_OUT_SHARE = 0.2
_LEAST_HELD_OUT = 50
_FINER = (2, 3)  # times as many topics as asked for, before they are merged
_STANDARD_ERRORS = 2.0  # by which the held-out agreement must rise
_LEAST_GAIN = 0.02  # least relative rise in agreement; a smaller one may be real but is of no use


def refine_on_held_out(
    trainer: Trainer, bags: Ragged, matrices: Matrices, first: Fitted, form: str
) -> tuple[Fitted, Refinement]:
    """Try rounds of metric learning until one loses, and then regrouping."""
    random = np.random.default_rng(trainer.config.seed)
    held = (random.random(len(bags)) < _HELD_OUT_SHARE) & (bags.lengths > 1)
    if held.sum() < _LEAST_HELD_OUT:
        return first, Refinement("held_out", form, [], "too few documents to hold some out")
    with trainer.monitor.timer("matrices"):
        seen = build_matrices(bags.only(~held), trainer.config)
    terms = first.topics.term_factor
    try:
        trial, _ = trainer.train(seen, terms.shape[1], start=terms)
    except TooManyTopicsError:
        return first, Refinement("held_out", form, [], "four fifths of the corpus do not fill them")

    contest = _Contest(trainer, bags, bags.only(held).without_empty(), first, trial)
    with contextlib.suppress(TooManyTopicsError):
        _metric_rounds(contest, seen, matrices, form, random)
    if trainer.config.vote_rounds and len(trainer.anchors) < terms.shape[1]:
        for factor in trainer.monitor.bar("Regrouping", _FINER):
            with contextlib.suppress(TooManyTopicsError):
                _regroup(contest, seen, matrices, factor)
    return contest.best, Refinement("held_out", form, contest.rounds)


class _Contest:
    """The best topics so far, on the seen documents (`trial`) and on all of them (`best`)."""

    def __init__(
        self, trainer: Trainer, bags: Ragged, held_out: Ragged, first: Fitted, trial: Topics
    ) -> None:
        self.trainer, self.bags, self.held_out = trainer, bags, held_out
        self.best, self.trial = first, trial
        self.floor = self._whole_scores(first.topics)
        self.agreement = agreement(trial, held_out)
        self.rounds = [
            self._entry("start", trial, self.agreement) | self.floor | {"accepted": True}
        ]

    def enter(self, move: str, trial: Topics, on_whole_corpus: Callable[[], Fitted]) -> bool:
        """Record a move, and keep it if it wins."""
        scores = agreement(trial, self.held_out)
        entry = self._entry(move, trial, scores) | {"accepted": False}
        self.rounds.append(entry)
        gains = scores - self.agreement
        noise = _STANDARD_ERRORS * gains.std() / len(gains) ** 0.5
        if gains.mean() <= max(noise, _LEAST_GAIN * abs(self.agreement.mean())):
            return False
        fitted = on_whole_corpus()
        entry |= self._whole_scores(fitted.topics)
        slack = self.trainer.config.slack
        if any(entry[name] < least - slack for name, least in self.floor.items()):
            return False
        self.best, self.trial, self.agreement, entry["accepted"] = fitted, trial, scores, True
        return True

    def _entry(self, move: str, trial: Topics, scores: np.ndarray) -> dict[str, Any]:
        return {
            "move": move,
            "held_out_agreement": float(scores.mean()),
            "held_out_npmi": coherence(trial, self.held_out),
        }

    def _whole_scores(self, topics: Topics) -> dict[str, float]:
        return {"npmi": coherence(topics, self.bags), "diversity": distinctness(topics)}


def _metric_rounds(
    contest: _Contest, seen: Matrices, whole: Matrices, form: str, random: np.random.Generator
) -> None:
    trainer, config = contest.trainer, contest.trainer.config
    learned: list[list[lmnn.Result]] = []

    def on_whole_corpus() -> Fitted:
        moved = whole
        for metrics in learned:
            moved = apply_metrics(moved, metrics, config)
        return trainer.train(moved, terms.shape[1], start=trial.term_factor)

    for _ in trainer.monitor.bar("Refining", range(config.rounds)):
        terms = contest.trial.term_factor
        learned.append(learn_metrics(seen, terms, form, config, random, trainer.monitor))
        seen = apply_metrics(seen, learned[-1], config)
        trial, _ = trainer.train(seen, terms.shape[1], start=terms)
        if not contest.enter("metric", trial, on_whole_corpus):
            break


def _regroup(contest: _Contest, seen: Matrices, whole: Matrices, factor: int) -> None:
    trainer, num_topics = contest.trainer, contest.trial.term_factor.shape[1]
    if factor * num_topics > min(seen.document_term.shape):
        return
    fine, factorisation = trainer.train(seen, factor * num_topics)
    assert fine.votes is not None
    pairs = topic_pairs(seen.document_term, fine.votes)
    groups = merge_topics(pairs, num_topics, len(trainer.anchors))
    terms = (fine.term_factor * factorisation.sizes) @ groups

    def described(matrices: Matrices, votes: np.ndarray) -> Topics:
        # A step of power iteration among a topic's own terms brings out those that its parts share.
        matrix, is_member = matrices.stacked(), votes >= votes.max(axis=1, keepdims=True) / 2
        shared = is_member * (matrix @ (matrix.T @ (is_member * terms)))
        shared /= np.maximum(np.linalg.norm(shared, axis=0), TINY)
        return trainer.regrouped(matrices, shared, votes)

    def on_whole_corpus() -> Fitted:
        assert trial.votes is not None
        return Fitted(described(whole, trial.votes), factorisation)

    trial = described(seen, fine.votes @ groups)
    contest.enter(f"regroup {factor * num_topics} topics", trial, on_whole_corpus)
