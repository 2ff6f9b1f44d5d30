"""What the documents say about which category a term belongs to.

Passages that mention one category, and hardly another, are labelled with it. The terms that stand
out in them join a lexicon, which labels more passages, and so on for a few rounds. Three brakes
keep a category from drifting into a larger theme nearby: a term counts only as far as it comes
with the name, the name's siblings compete for passages, and the number of passages is capped by
an estimate of the category's size.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse
from jaxtyping import Bool, Float, Int

from cate_jax.candidates import name_vectors, unit_rows
from cate_jax.occurrences import Occurrences
from cate_jax.themes import Themes

_LEXICON_SIZES = (3, 17, 100)
# Votes, against at most 1 for a term of the lexicon.
_MENTION_WEIGHT, _THEME_WEIGHT, _SIBLING_WEIGHT = 2.0, 1.5, 0.5
_SIZE_ALLOWANCE = 1.5


class Evidence(NamedTuple):
    """Soft labels of the passages, and the candidates' statistics under them."""

    labels: Float[np.ndarray, "passage category"]
    support: Float[np.ndarray, "candidate category"]  # labelled passages that hold the term
    centres: Float[np.ndarray, "category dim"]
    allowed: Bool[np.ndarray, "candidate category"]
    loyalty: Float[np.ndarray, "candidate category"]  # `with_name`, over that of the core terms
    votes: Float[np.ndarray, "passage category"]
    name_votes: Float[np.ndarray, "passage category"]  # the part of `votes` that is the names'
    rivalry: Float[np.ndarray, "passage"]  # the siblings' vote


def class_share(
    found: Occurrences, evidence: Evidence, background: float
) -> Float[np.ndarray, "candidate category"]:
    """Return each category's share of a term's use, were all categories of one size.

    The unlabelled passages count as `background` of one more category.
    """
    sizes = evidence.labels.sum(0) + 1
    unlabelled = np.maximum(np.diff(found.passages.indptr) - evidence.support.sum(1), 0)
    rest = unlabelled / (len(evidence.labels) - evidence.labels.sum() + 1)
    rates = evidence.support / sizes
    total = rates.sum(1) + background * rest.astype(np.float32)
    share = rates / (total[:, None] + 1 / sizes)
    return share * (share.argmax(1)[:, None] == np.arange(len(sizes))) * evidence.allowed


def closeness(
    vectors: Float[np.ndarray, "candidate dim"], centres: Float[np.ndarray, "category dim"]
) -> Float[np.ndarray, "candidate category"]:
    """Return cosine with a category, less the mean cosine with the others.

    What all the categories share, such as being countries, then counts for none of them.
    """
    cosine = vectors @ centres.T
    if len(centres) == 1:
        return np.maximum(cosine - cosine.mean(), 1e-3)
    return np.maximum(cosine - (_row_sums(cosine) - cosine) / (len(centres) - 1), 1e-3)


def top_rows(
    scores: Float[np.ndarray, "candidate category"], count: int
) -> Int[np.ndarray, "rank category"]:
    """Return the rows of each column's highest scores, best first."""
    count = min(count, len(scores))
    top = np.argpartition(-np.ascontiguousarray(scores.T), count - 1)[:, :count].T
    return np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 0), 0), 0)


def marker_scores(
    found: Occurrences, evidence: Evidence, vectors: Float[np.ndarray, "candidate dim"]
) -> Float[np.ndarray, "candidate category"]:
    """Rank terms as markers of a category: (closeness · share)² · log(1 + support)."""
    share = class_share(found, evidence, background=1.0)
    scores = (closeness(vectors, evidence.centres) * share) ** 2 * np.log1p(evidence.support)
    return scores * (found.holds_name < 0)[:, None]


def name_evidence(found: Occurrences, word_vectors: Float[np.ndarray, "vocab dim"]) -> Evidence:
    """Label the passages by their mentions of the names alone."""
    names = name_vectors(word_vectors, found.corpus.vocabulary, found.mentions)
    siblings, rivalry = _siblings(found, word_vectors[found.ids] @ names.T)
    holds = found.holds_name[:, None]
    allowed = ~siblings[:, None] & ~found.barred & ((holds < 0) | (holds == np.arange(len(names))))
    votes = _MENTION_WEIGHT * np.sqrt(found.mentioned)
    labels = _labels(votes, rivalry)
    support = found.passages @ labels
    return Evidence(labels, support, names, allowed, found.with_name, votes, votes, rivalry)


def gather_evidence(
    found: Occurrences,
    word_vectors: Float[np.ndarray, "vocab dim"],
    passage_vectors: Float[np.ndarray, "passage dim"],
) -> Evidence:
    """Label passages from the names, and then from a lexicon that grows."""
    vectors = word_vectors[found.ids]
    start = name_evidence(found, word_vectors)
    rivalry, categories = start.rivalry, np.arange(len(start.centres))
    themes = Themes(passage_vectors)
    likeness = _THEME_WEIGHT * themes.likeness(start.labels)
    evidence = _recounted(found, start, start.votes + likeness, limits=np.inf)
    core = top_rows(marker_scores(found, evidence, vectors), 10)
    name_rate = _rate_from_repeats(found.mentioned)
    loyalty = found.with_name / np.maximum(
        np.median(found.with_name[core, categories], 0), name_rate
    )

    for size in _LEXICON_SIZES:
        scores = marker_scores(found, evidence, vectors) * evidence.support**0.3
        top = top_rows(scores, size)
        weights = class_share(found, evidence, background=1.0) * np.minimum(loyalty, 1)
        lexicon = np.zeros_like(weights)
        lexicon[top, categories] = (weights * (scores > 0))[top, categories]
        members = np.unique(top)
        by_terms = found.passages[members].T @ lexicon[members]

        name_rate = np.maximum(name_rate, _name_rate(found.mentioned, by_terms))
        limits = _SIZE_ALLOWANCE * np.count_nonzero(found.mentioned, axis=0) / name_rate
        votes = start.votes + by_terms
        labels, _ = _capped_labels(votes + likeness, rivalry, limits)
        likeness = _THEME_WEIGHT * themes.likeness(labels)
        evidence = _recounted(found, evidence, votes + likeness, limits, lexicon)._replace(
            centres=unit_rows(start.centres + unit_rows(lexicon.T @ vectors)), loyalty=loyalty
        )
    return evidence


def _recounted(
    found: Occurrences,
    evidence: Evidence,
    votes: np.ndarray,
    limits: np.ndarray | float,
    lexicon: np.ndarray | None = None,
) -> Evidence:
    """Label the passages by their votes. A lexicon's term is counted without its own vote."""
    labels, least = _capped_labels(votes, evidence.rivalry, limits)
    support = found.passages @ labels
    if lexicon is not None:
        members = np.flatnonzero(lexicon.any(1))
        uses = found.passages[members].tocoo()
        others = votes[uses.col] - lexicon[members][uses.row]
        owner = (uses.data, (uses.row, np.arange(uses.nnz)))
        support[members] = scipy.sparse.csr_array(owner, (len(members), uses.nnz)) @ _labels(
            others, evidence.rivalry[uses.col], least
        )
    return evidence._replace(labels=labels, support=support, votes=votes)


def _siblings(
    found: Occurrences, cosine: Float[np.ndarray, "candidate category"]
) -> tuple[Bool[np.ndarray, "candidate"], Float[np.ndarray, "passage"]]:
    """Find terms that are listed beside a name and used like it, yet have a life without it.

    Returns them with the phrases that hold them, and their vote in each passage.
    """
    vocabulary = found.corpus.vocabulary
    alike = (found.coordinated & (cosine > 0.4)).any(1) & (found.with_name.max(1) < 0.55)
    is_sibling = np.zeros(len(vocabulary), np.float32)
    is_sibling[found.ids] = alike
    is_sibling = np.minimum(vocabulary.contains @ is_sibling, 1)
    is_sibling[np.concatenate([mention.terms for mention in found.mentions])] = 0
    return is_sibling[found.ids] > 0, _SIBLING_WEIGHT * np.sqrt(found.counts @ is_sibling)


def _rate_from_repeats(mentioned: np.ndarray) -> Float[np.ndarray, "category"]:
    """Put a floor under the share of a category's passages that use its name.

    A name that is seldom used just once in a passage is seldom left out (Good-Turing). That is
    firm evidence only when it is very seldom, hence the high power.
    """
    repeated = 1 - ((mentioned == 1).sum(0) + 1) / (mentioned.sum(0) + 2)
    return np.minimum(2 * repeated**4, 1).astype(np.float32)


def _name_rate(mentioned: np.ndarray, by_terms: np.ndarray) -> Float[np.ndarray, "category"]:
    """Estimate how often a category's passages use its name, from those richest in its terms.

    As in capture and recapture, the mentions over this rate estimate the category's size.
    """
    named = mentioned > 0
    least = _kth_largest(by_terms, named.sum(0))
    richest = (by_terms >= least) & (by_terms > 0)
    return ((richest & named).sum(0) + 1) / (richest.sum(0) + 10)


def _labels(votes: np.ndarray, rivalry: np.ndarray, least: np.ndarray | float = 0.0) -> np.ndarray:
    """Label where one category has twice the votes of all rivals, in part if they are few."""
    rivals = _row_sums(votes) + rivalry[:, None] - votes
    return ((votes >= 2 * rivals) & (votes >= least)) * np.clip(votes / _MENTION_WEIGHT, 0, 1)


def _capped_labels(
    votes: np.ndarray, rivalry: np.ndarray, limits: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """Return labels for at most about `limits` passages a category, and the least vote in each."""
    labels = _labels(votes, rivalry)
    least = _kth_largest(votes * (labels > 0), np.minimum(limits, len(votes)) + 1)
    return labels * (votes >= least), least


def _kth_largest(values: np.ndarray, ranks: np.ndarray | float) -> np.ndarray:
    places = np.clip(len(values) - ranks, 0, len(values) - 1).astype(int)
    return np.sort(np.ascontiguousarray(values.T))[np.arange(values.shape[1]), places]


def _row_sums(table: np.ndarray) -> np.ndarray:
    """A product is several times faster than `sum` along a short axis."""
    return table @ np.ones((table.shape[1], 1), table.dtype)
