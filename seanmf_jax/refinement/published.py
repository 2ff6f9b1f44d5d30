"""DML-SeaNMF: refine topics by learning a metric from them, and factorising again."""

import dataclasses
from typing import Any

import numpy as np

from seanmf_jax.factorisation.restarts import TooManyTopicsError
from seanmf_jax.matrices.building import Matrices
from seanmf_jax.refinement.metric import apply_metrics, learn_metrics
from seanmf_jax.topics.coherence import paper_pmi
from seanmf_jax.topics.trainer import Fitted, Trainer


@dataclasses.dataclass(frozen=True)
class Refinement:
    """What a refinement tried. `rounds[0]` scores the topics that it started from."""

    rule: str
    metric: str  # the form of L: "full" or "diagonal"
    rounds: list[dict[str, Any]]
    skipped: str = ""  # why nothing was tried

    @property
    def accepted(self) -> int:
        return sum(entry["accepted"] for entry in self.rounds[1:])

    @property
    def summary(self) -> str:
        judge = "on held-out documents" if self.rule == "held_out" else "the paper's PMI"
        if self.skipped:
            return f"The topics are not refined: {self.skipped}."
        if not self.accepted:
            return f"No round of refinement improved {judge}, so the topics are not refined."
        return f"Kept {self.accepted} of {len(self.rounds) - 1} rounds, which improved {judge}."


def refine_as_published(
    trainer: Trainer, matrices: Matrices, best: Fitted, form: str
) -> tuple[Fitted, Refinement]:
    """Repeat Eq. 4 and SeaNMF, and return the step before the paper's coherence drops."""
    config = trainer.config
    random = np.random.default_rng(config.seed)
    score = paper_pmi(matrices.document_term, best.topics.top_terms)
    rounds = [{"move": "start", "pmi": score, "accepted": True}]
    for _ in trainer.monitor.bar("Refining", range(config.rounds)):
        terms = best.topics.term_factor
        metrics = learn_metrics(matrices, terms, form, config, random, trainer.monitor)
        matrices = apply_metrics(matrices, metrics, config)
        try:
            candidate = trainer.train(matrices, terms.shape[1])
        except TooManyTopicsError:
            rounds.append({"move": "metric", "collapsed": True, "accepted": False})
            break
        new_score = paper_pmi(matrices.document_term, candidate.topics.top_terms)
        rounds.append({"move": "metric", "pmi": new_score, "accepted": new_score >= score})
        if new_score < score:
            break
        best, score = candidate, new_score
    return best, Refinement("paper", form, rounds)
