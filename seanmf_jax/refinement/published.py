"""The refinement as the paper has it: learn a metric from the topics, and factorise again."""

import numpy as np

from seanmf_jax.factorisation.restarts import TooManyTopicsError
from seanmf_jax.matrices.building import Matrices
from seanmf_jax.refinement.metric import apply_metrics, learn_metrics
from seanmf_jax.refinement.record import Refinement
from seanmf_jax.topics.coherence import paper_pmi
from seanmf_jax.topics.trainer import Fitted, Trainer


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
