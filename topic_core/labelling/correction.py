"""Learn from verdicts what to add to each category's logit.

    logit p'_ik = logit p_ik + θ·(logit p_ik, logit s_i, m_ik, 1) + b_k + x_i·w_k

p is the chance before, s the chance of any category, m a mention, and x the text's terms, vector
and shares. All categories share θ, so one with no checked example learns too. Every weight has a
normal prior around zero, and is taken at its most probable value.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.special import expit, logit

from topic_core.labelling.reading import Reading
from topic_core.labelling.verdicts import UNKNOWN

_FOLDS, _LEAST_FOLDED = 5, 10
_STEPS = 50
# The standard deviations of the priors. Each block of x has a mean length of 1.
_SHARED_SPREADS = np.array([0.3, 0.3, 1.0, 1.0], np.float32)
_BIAS_SPREAD, _VECTOR_SPREAD, _SHARES_SPREAD, _TERM_SPREAD = 0.8, 2.5, 1.0, 1.0


class Correction(NamedTuple):
    shared: Float[np.ndarray, "4"]  # θ
    bias: Float[np.ndarray, "category"]
    term_weights: Float[np.ndarray, "term category"]
    vector_weights: Float[np.ndarray, "meaning category"]
    share_weights: Float[np.ndarray, "category category"]


def corrected(reading: Reading, correction: Correction) -> Reading:
    """Return the reading with new chances, and the shares and scope that follow from them."""
    signs = _signs(reading)
    logits = signs[..., 0] + signs @ correction.shared + correction.bias
    logits += reading.terms @ correction.term_weights + reading.shares @ correction.share_weights
    logits += reading.vectors.astype(float) @ correction.vector_weights
    chances = expit(logits) * reading.has_words[:, None]
    total = chances.sum(1)
    # A text without evidence gets a nearest category only if the verdicts give it one.
    known = reading.shares.any(1) | (total > 0.5)
    shares = chances * (known / (total + 1e-12))[:, None]
    return reading._replace(
        chances=chances * known[:, None], shares=shares, in_scope=np.minimum(total, 1) * known
    )


def fit_correction(
    checked: Reading,
    values: Int[np.ndarray, "checked category"],
    sample: Reading,
    term_vectors: Float[np.ndarray, "term dim"] | None,
) -> tuple[Correction, Reading | None]:
    """Return the correction, and the checked rows as corrected without their own verdicts.

    It is the mean of one fit for each fold left out, so those rows show honestly how good it is.
    There are no folds for a handful of rows. `sample` shows what documents are usually like, and
    through `term_vectors` a term learns from others like it.
    """
    count = len(values)
    if count < _LEAST_FOLDED:
        return _Fitter(checked, values, sample, term_vectors).fit(np.ones(count, bool)), None
    fitter, folds = _Fitter(checked, values, sample, term_vectors), np.arange(count) % _FOLDS
    fits = [fitter.fit(folds != fold) for fold in range(_FOLDS)]
    left_out = [corrected(checked.take(folds == fold), fit) for fold, fit in enumerate(fits)]
    mean = Correction._make(np.mean(field, axis=0) for field in zip(*fits, strict=True))
    return mean, Reading.joined(left_out).take(np.argsort(np.argsort(folds, stable=True)))


def _signs(reading: Reading) -> Float[np.ndarray, "document category 4"]:
    odds = (
        logit(reading.chances.clip(1e-4, 0.999)),
        logit(reading.in_scope.clip(1e-3, 0.999))[:, None],
    )
    return np.stack(np.broadcast_arrays(*odds, reading.mentioned, 1.0), axis=-1)


class _Fitter:
    """Works in units of the priors' spreads, where the penalty is half the squared length."""

    def __init__(
        self, checked: Reading, values: np.ndarray, sample: Reading, term_vectors: np.ndarray | None
    ) -> None:
        width = checked.terms.shape[1]
        self.term_vectors = (
            np.zeros((width, 0), np.float32) if term_vectors is None else term_vectors
        )
        usual = self._blocks(sample)
        lengths = [np.sqrt(block.var(0).sum()) + 1e-6 for block in usual[:2]]
        spreads = (_VECTOR_SPREAD / lengths[0], _VECTOR_SPREAD / lengths[1], _SHARES_SPREAD)
        self.widths = [block.shape[1] for block in usual]
        self.scales, self.centre = np.repeat(spreads, self.widths), np.hstack(usual).mean(0)
        dense = (np.hstack(self._blocks(checked)) - self.centre) * self.scales
        self.dense = np.column_stack([dense, np.full(len(values), _BIAS_SPREAD)])
        self.used = np.unique(checked.terms.indices)
        self.term_spread = _VECTOR_SPREAD if term_vectors is None else _TERM_SPREAD
        self.sparse = checked.terms[:, self.used] * self.term_spread
        self.signs, self.values = _signs(checked), values
        self.counted = (values != UNKNOWN) & checked.has_words[:, None]

    def fit(self, rows: Bool[np.ndarray, "checked"]) -> Correction:
        counted, size = self.counted & rows[:, None], self.values.shape[1]
        signs, ends = self.signs * _SHARED_SPREADS, np.cumsum([4, self.dense.shape[1] * size])

        def unpacked(flat: np.ndarray) -> tuple[np.ndarray, ...]:
            shared, dense, sparse = np.split(flat, ends)
            return shared, dense.reshape(-1, size), sparse.reshape(-1, size)

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            shared, dense, sparse = unpacked(flat)
            logits = self.signs[..., 0] + signs @ shared + self.dense @ dense + self.sparse @ sparse
            errors = counted * (expit(logits) - self.values)
            parts = (
                np.einsum("ik,ikf->f", errors, signs),
                self.dense.T @ errors,
                self.sparse.T @ errors,
            )
            fit = np.sum(counted * (np.logaddexp(0, logits) - self.values * logits))
            return fit + flat @ flat / 2, flat + np.concatenate([part.ravel() for part in parts])

        from scipy.optimize import minimize  # slow to import, and most runs have no verdicts

        start = np.zeros(ends[-1] + len(self.used) * size)
        best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}).x
        shared, dense, sparse = unpacked(best)
        weights = dense[:-1] * self.scales[:, None]
        by_vector, by_term_vector, by_share = np.split(weights, np.cumsum(self.widths)[:-1])
        by_term = self.term_vectors @ by_term_vector
        by_term[self.used] += sparse * self.term_spread
        bias = dense[-1] * _BIAS_SPREAD - self.centre @ weights
        fields = (shared * _SHARED_SPREADS, bias, by_term, by_vector, by_share)
        return Correction._make(field.astype(np.float32) for field in fields)

    def _blocks(self, reading: Reading) -> list[np.ndarray]:
        blocks = reading.vectors, reading.terms @ self.term_vectors, reading.shares
        return [np.asarray(block, np.float32) for block in blocks]
