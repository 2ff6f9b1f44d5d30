"""Choose the number of topics by held-out coherence and stability."""

import contextlib
import functools

import numpy as np

from seanmf_jax.factorisation.restarts import TooManyTopicsError
from seanmf_jax.matrices.building import build_matrices
from seanmf_jax.topics.coherence import agreement, coherence
from seanmf_jax.topics.trainer import Trainer
from topic_core.arrays.ragged import Ragged
from topic_core.arrays.sampling import sample_rows
from topic_core.arrays.vectors import leading
from topic_core.metrics import nmi

_GROWTH = 1.26  # from one candidate to the next: three to a doubling
_MOST_DOCUMENTS = 100_000
_NEAR_BEST = 0.95  # the fewest topics that reach this share of the best score win


def choose_num_topics(trainer: Trainer, bags: Ragged) -> tuple[int, list[dict[str, float]]]:
    """Return the choice, and the scores of every number that was tried.

    Each half of the corpus is factorised apart and scored on the other. The score is held-out
    agreement, which rises with real topics, times the NMI between the halves' labels, which falls
    with arbitrary ones. Held-out NPMI is only recorded: smaller topics always lower it.
    """
    config = trainer.config
    rows = sample_rows(bags.lengths, most_rows=_MOST_DOCUMENTS, seed=config.seed)
    bags = bags.only(np.isin(np.arange(len(bags)), rows)).without_empty()
    first = np.isin(np.sort(rows), rows[::2])
    halves = bags.only(first), bags.only(~first)
    with trainer.monitor.timer("matrices"):
        matrices = [build_matrices(half, config) for half in halves]

    fewest = max(config.min_topics, len(trainer.anchors))
    most = max(fewest, min(config.max_topics, bags.num_terms, len(bags) // 2))
    count = 1 + round(np.log(most / fewest) / np.log(_GROWTH))
    candidates = np.unique(np.geomspace(fewest, most, count).round().astype(int)).tolist()

    def scores(num_topics: int) -> dict[str, float]:
        models = [trainer.train(half, num_topics).topics for half in matrices]
        crossed = [
            (model, other.without_empty())
            for model, other in zip(models, halves[::-1], strict=True)
        ]
        held_out = float(np.mean([agreement(*pair).mean() for pair in crossed]))
        ours, theirs = (leading(model.weigh(bags.document_term(), config)) for model in models)
        stability = _above_chance(ours, theirs, config.seed)
        return {
            "num_topics": num_topics,
            "held_out_npmi": float(np.mean([coherence(*pair) for pair in crossed])),
            "held_out_agreement": held_out,
            "stability": stability,
            "score": max(held_out, 0.0) * max(stability, 0.0),
        }

    curve = []
    with contextlib.suppress(TooManyTopicsError):  # nor would any higher number be filled
        for num_topics in trainer.monitor.bar("Choosing the number of topics", candidates):
            curve.append(trainer.monitor.checkpoints.once(functools.partial(scores, num_topics)))
    if not curve:
        raise TooManyTopicsError(
            f"Half of the corpus does not fill {fewest} topics, so no number can be chosen. "
            "Give num_topics as a number."
        )
    enough = _NEAR_BEST * max(point["score"] for point in curve)
    return next(int(point["num_topics"]) for point in curve if point["score"] >= enough), curve


def _above_chance(ours: np.ndarray, theirs: np.ndarray, seed: int) -> float:
    """Return the NMI of two models' labels, rescaled so that shuffled labels get 0."""
    both = (ours >= 0) & (theirs >= 0)
    if not both.any():
        return 0.0
    first, second = ours[both].tolist(), theirs[both].tolist()
    chance = nmi(first, np.random.default_rng(seed).permutation(second).tolist())
    return (nmi(first, second) - chance) / max(1 - chance, 1e-9)
