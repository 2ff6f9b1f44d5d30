"""One round of DML-SeaNMF's metric learning: soft labels from W, then L1 and L2 (Eq. 4)."""

import dataclasses

import numpy as np
from jaxtyping import Float

from seanmf_jax import lmnn
from seanmf_jax.config import Config
from seanmf_jax.matrices.building import Matrices
from topic_core.arrays.vectors import Rows, squared_norm, unit_rows
from topic_core.errors import InputError
from topic_core.monitor import Monitor

# The paper gives no settings. Longer runs or other starts than the identity collapse the topics.
_LMNN = {
    "full": lmnn.Config(steps=10, learning_rate=1e-3),
    "diagonal": lmnn.Config(diagonal=True, steps=30, learning_rate=0.02),
}
# The search for neighbours takes time quadratic in the samples.
_MOST_SAMPLES = 8192
_MOST_CONFIDENT = 2048


def choose_form(num_terms: int, num_documents: int, config: Config) -> str:
    """Return `full` or `diagonal`, or refuse a full L that would not fit."""
    sides = [num_documents] + [num_terms] * (config.alpha != 0)
    dense_copies = 8 * 4e-9 * num_terms * sum(sides)  # of X
    gigabytes = lmnn.full_gigabytes(max(sides)) + dense_copies
    fits = gigabytes <= config.metric_memory
    if config.metric == "full" and not fits:
        raise InputError(
            f"A full L for {num_documents:,} documents and {num_terms:,} terms needs about "
            f"{gigabytes:.3g} GB, and metric_memory is {config.metric_memory:g}. "
            "Raise that, or set metric to 'diagonal' or 'auto'."
        )
    return "full" if fits and config.metric != "diagonal" else "diagonal"


def learn_metrics(
    matrices: Matrices,
    term_factor: Float[np.ndarray, "term topic"],
    form: str,
    config: Config,
    random: np.random.Generator,
    monitor: Monitor,
) -> list[lmnn.Result]:
    """Learn an L for each part, from terms labelled by the largest entry of their row of W."""
    cautious = config.rule == "held_out"
    strongest = term_factor.max(axis=1)
    count = min(len(strongest), _MOST_SAMPLES)
    if cautious:  # only terms that are heavy in one topic and light in the others
        strongest = strongest**2 / np.maximum(term_factor.sum(axis=1), 1e-20)
        count = min(-(-count // 2), _MOST_CONFIDENT)
    chosen = np.sort(np.argsort(-strongest, stable=True)[:count])
    labels = term_factor[chosen].argmax(axis=1)
    if config.shuffle_labels:
        labels = random.permutation(labels)
    # Without scaling to unit length, rare terms all lie near zero and are each other's neighbours.
    samples = (unit_rows(part[chosen]) if cautious else part[chosen] for part in matrices.parts)
    settings = dataclasses.replace(_LMNN[form], memory=config.metric_memory)

    def learn(rows: Rows) -> lmnn.Result:
        with monitor.timer("metric"):
            learned = monitor.checkpoints.once(lambda: vars(lmnn.fit(rows, labels, settings)))
        return lmnn.Result(**learned)

    return list(map(learn, samples))


def apply_metrics(matrices: Matrices, metrics: list[lmnn.Result], config: Config) -> Matrices:
    """Return A L1' and S L2', with negative entries set to 0."""
    parts = []
    for part, metric in zip(matrices.parts, metrics, strict=True):
        moved = metric.transform(part)
        moved = np.maximum(moved, 0) if isinstance(moved, np.ndarray) else moved.maximum(0)
        if config.rule == "held_out":  # keep the balance between A and S
            moved *= np.float32((squared_norm(part) / max(squared_norm(moved), 1e-20)) ** 0.5)
        parts.append(moved)
    return dataclasses.replace(matrices, parts=tuple(parts))
