"""How many documents have each category: the tally, and an estimate with a 90% interval.

The estimate is the checked rows' verdicts, plus the model's chances for the other rows, plus its
mean error on the randomly checked ones for each of those (prediction-powered inference;
Angelopoulos et al., 2023). The interval holds however wrong the model is. Within it, the estimate
stays near the model for a category of which the sample has few documents.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse
from jaxtyping import Float, Int

from topic_core.labelling.documents import Labelling
from topic_core.labelling.verdicts import UNKNOWN

_Z = 1.645  # standard errors, for 90%
# Unless the sample shows otherwise, the next error is taken to be a missed document for the high
# bound, and a false label for the low one. That keeps an interval open where it has few or none.
_IMAGINED_ERRORS = 1.0
_MODEL_WORTH = 4.0  # in randomly checked documents of a category


class Counts(NamedTuple):
    """A row for each group. Where a category has no random sample, the last three are NaN."""

    totals: Int[np.ndarray, "group"]
    documents: Int[np.ndarray, "group category"]
    estimate: Float[np.ndarray, "group category"]
    low: Float[np.ndarray, "group category"]
    high: Float[np.ndarray, "group category"]


def count_labels(
    labelling: Labelling, groups: Int[np.ndarray, "document"] | None = None, size: int = 1
) -> Counts:
    """Count in each of `size` groups, or in the whole corpus. Group -1 is left out."""
    groups = np.zeros(len(labelling), np.int64) if groups is None else groups
    inside = np.flatnonzero(groups >= 0)
    members = scipy.sparse.csr_array(
        (np.ones(len(inside)), (groups[inside], inside)), (size, len(groups))
    )
    tallies = (members @ labelling.applies.sign()).toarray().astype(np.int64)
    totals, review = members.sum(axis=1).astype(np.int64), labelling.review
    if review is None:
        return Counts(totals, tallies, *np.full((3, *tallies.shape), np.nan))

    rows, values, _ = review.verdicts
    checked, known = members[:, rows], values != UNKNOWN
    sampled = known & review.verdicts.random_sample(labelling.has_words)[:, None]
    sampled &= np.isfinite(review.unseen)
    errors, certain = np.where(sampled, values - review.unseen, 0), checked @ (values == 1)
    unchecked = (members @ labelling.has_words)[:, None] - checked @ (
        known & labelling.has_words[rows, None]
    )
    drawn, sums = checked @ sampled, [checked @ errors**power for power in (1, 2, 3)]
    below, above = error_interval(drawn, *sums)
    expected = members @ labelling.probabilities
    seen = checked @ (sampled & (values == 1)) / np.maximum(drawn, 1)
    share = np.maximum(expected / np.maximum(totals, 1)[:, None], seen)
    mean = np.clip(sums[0] * share / (drawn * share + _MODEL_WORTH), below, above)
    bounds = (
        np.clip(expected + unchecked * error, certain, certain + unchecked)
        for error in (mean, below, above)
    )
    return Counts(totals, tallies, *(np.where(sampled.any(0), b, np.nan) for b in bounds))


def error_interval(
    size: np.ndarray, total: np.ndarray, squares: np.ndarray, cubes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the low and high bounds of a mean error, from sums of powers.

    This is a score interval, like Wilson's: if the true sum of errors were higher by d, their
    variance would be higher by m·d, where m is the size of a typical error. The bounds solve
    d² = z² (variance + m·d).
    """
    count = np.maximum(size, 1)
    variance = np.maximum(squares - total**2 / (count + 1), 0)

    def bound(side: int) -> np.ndarray:
        typical = (cubes + side * _IMAGINED_ERRORS) / (squares + _IMAGINED_ERRORS)
        # An error could go either way, however one-sided the sample's are.
        reach = _Z * np.sqrt(variance + _Z**2 * np.maximum(typical**2, 0.25) / 4)
        return (total + _Z**2 * typical / 2 + side * reach) / count

    return np.where(size > 0, bound(-1), -1), np.where(size > 0, bound(1), 1)
