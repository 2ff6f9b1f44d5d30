"""One round of DML-SeaNMF's metric learning: soft labels from W, then L1 and L2 (Eq. 4)."""

from typing import NamedTuple

import numpy as np
import scipy.sparse
from jaxtyping import Float

from seanmf_jax import lmnn
from seanmf_jax.config import Config
from seanmf_jax.matrices import Matrices, squared_norm, unit_rows
from seanmf_jax.monitor import Monitor
from seanmf_jax.neighbours import Samples
from topic_core.errors import InputError

# The paper gives no settings. Longer runs or other starts than the identity collapse the topics.
_LMNN = {
    "full": lmnn.Config(steps=10, learning_rate=1e-3),
    "diagonal": lmnn.Config(diagonal=True, steps=30, learning_rate=0.02),
}
# The search for neighbours takes time quadratic in the samples.
_MOST_SAMPLES = 8192
_MOST_CONFIDENT = 2048


class Inputs(NamedTuple):
    """A and, unless alpha is 0, S, after any number of rounds."""

    parts: tuple[Samples, ...]
    alpha: float

    @classmethod
    def of(cls, matrices: Matrices) -> "Inputs":
        parts = matrices.term_document, matrices.term_context
        return cls(parts if matrices.alpha else parts[:1], matrices.alpha)

    def stacked(self) -> Samples:
        scaled = [part * np.float32(self.alpha ** (i / 2)) for i, part in enumerate(self.parts)]
        if isinstance(scaled[0], np.ndarray):
            return np.hstack(scaled)
        return scipy.sparse.hstack(scaled, format="csr")


def choose_form(num_terms: int, num_documents: int, config: Config) -> str:
    """Return `full` or `diagonal`, or refuse a full L that would not fit."""
    sides = [num_documents] + [num_terms] * (config.alpha != 0)
    # L, its gradient, Adam's two moments and their updates; and the copies of a dense X.
    gigabytes = 4e-9 * (7 * max(sides) ** 2 + 8 * num_terms * sum(sides))
    fits = gigabytes <= config.metric_memory
    if config.metric == "full" and not fits:
        raise InputError(
            f"A full L for {num_documents:,} documents and {num_terms:,} terms needs about "
            f"{gigabytes:.3g} GB, and metric_memory is {config.metric_memory:g}. "
            "Raise that, or set metric to 'diagonal' or 'auto'."
        )
    return "full" if fits and config.metric != "diagonal" else "diagonal"


def learn_metrics(
    inputs: Inputs,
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
    # At their own lengths, all rare terms are each other's nearest neighbours.
    samples = (unit_rows(part[chosen]) if cautious else part[chosen] for part in inputs.parts)
    return [lmnn.fit(rows, labels, _LMNN[form], monitor) for rows in samples]


def apply_metrics(inputs: Inputs, metrics: list[lmnn.Result], config: Config) -> Inputs:
    """Return A L1' and S L2', with negative entries set to 0."""
    parts = []
    for part, metric in zip(inputs.parts, metrics, strict=True):
        moved = metric.transform(part)
        moved = np.maximum(moved, 0) if isinstance(moved, np.ndarray) else moved.maximum(0)
        if config.rule == "held_out":  # keep the balance between A and S
            moved *= np.float32((squared_norm(part) / max(squared_norm(moved), 1e-20)) ** 0.5)
        parts.append(moved)
    return Inputs(tuple(parts), inputs.alpha)
