"""The default ranking of each category's terms, by the evidence of its documents."""

import numpy as np
from jaxtyping import Float, Int

from cate_jax.config import Config
from cate_jax.embedding.space import Space
from cate_jax.labelling.features import Meanings
from cate_jax.selection.candidates import Candidates, closeness
from cate_jax.selection.siblings import siblings
from topic_core import Vocabulary
from topic_core.labelling import Labels
from topic_core.metrics import pairwise_npmi
from topic_core.text.near_duplicates import NearDuplicates

_BACKGROUND = 0.6
_PURITY_POWER, _LEAST_PURITY = 8, 0.3
_COHERENCE_WEIGHT = 4.0
_USUAL_COMPANY = 0.5  # the share of a term's passages that have the name
_LEAST_SUPPORT = 1.5  # passages


def class_shares(
    candidates: Candidates, labels: Float[np.ndarray, "passage category"], background: float
) -> tuple[Float[np.ndarray, "candidate category"], Float[np.ndarray, "candidate category"]]:
    """Return each category's share of a term's use, were all of one size, and its passages with it.

    What the labels leave over counts as `background` of one more category. Only the category with
    the largest share keeps it.
    """
    support, sizes = candidates.passages @ labels, labels.sum(0) + 1
    unlabelled = np.maximum(np.diff(candidates.passages.indptr) - support.sum(1), 0)
    rates = support / sizes
    total = rates.sum(1) + background * unlabelled / (len(labels) - labels.sum() + sizes.mean())
    share = rates / (total[:, None] + 1 / sizes)
    return share * (share.argmax(1)[:, None] == np.arange(len(sizes))), support


def top_rows(
    scores: Float[np.ndarray, "candidate category"], count: int
) -> Int[np.ndarray, "rank category"]:
    """Return the rows of each column's highest scores, best first."""
    count = min(count, len(scores))
    top = np.argpartition(-np.ascontiguousarray(scores.T), count - 1)[:, :count].T
    return np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 0), 0), 0)


def select_by_evidence(
    candidates: Candidates,
    meanings: Meanings,
    labels: Labels,
    space: Space,
    category_vectors: Float[np.ndarray, "category dim"],
    count: int,
    config: Config,
) -> list[list[int]]:
    """Return up to `count` term ids a category, best first.

    A term must be close to its category, come with the name as far as the category's documents
    do, and be no sibling of the name.
    """
    holds = candidates.holds_name[:, None]
    allowed = ~candidates.barred & ((holds < 0) | (holds == np.arange(len(category_vectors))))
    near = (
        closeness(candidates, meanings, space.word_vectors, category_vectors)
        ** config.closeness_weight
    )
    # "Wheat" is listed beside "grain" too, but unlike a sibling it mostly comes with the name.
    company = np.minimum(candidates.with_name / _USUAL_COMPANY, 1)
    joined, listed = siblings(candidates, space.word_vectors) & (company < 1)
    # Only a name that is used enough can tell such a term from a sibling.
    doubt = np.where(labels.anchoring > 0.5, np.where(listed, company**2 / 2, 1), ~joined)
    fitness = allowed * near * company**labels.needs_name * doubt
    return rank_terms(
        candidates, labels.members, fitness, space.specificity, count, config.pure_enough
    )


def rank_terms(
    candidates: Candidates,
    labels: Float[np.ndarray, "passage class"],
    fitness: Float[np.ndarray, "candidate class"],
    specificity: Float[np.ndarray, "vocab"],
    count: int,
    pure_enough: float,
) -> list[list[int]]:
    """Rank by `fitness`, class share, passages reached, breadth, and how well a term reads."""
    share, support = class_shares(candidates, labels, _BACKGROUND)
    chance = 1 / (labels.shape[1] if labels.shape[1] > 1 else 1 + _BACKGROUND)
    purity = (share - chance) / (1 - chance)
    # A short list is better than one padded with terms that any category could claim.
    supported = (purity >= _LEAST_PURITY) & (support >= _LEAST_SUPPORT)
    plain = _readability(candidates.features.vocabulary) / np.maximum(specificity, 1e-3)
    scores = supported * fitness * support * plain[candidates.ids, None]
    scores *= np.minimum(purity, pure_enough) ** _PURITY_POWER
    lists = []
    for category, pool in enumerate(top_rows(scores, 6 * max(count, 10)).T):
        pool = pool[scores[pool, category] > 0]
        order = _varied(candidates, pool, scores[pool, category], labels[:, category], count)
        lists.append(candidates.ids[order].tolist())
    return lists


def _readability(vocabulary: Vocabulary) -> Float[np.ndarray, "vocab"]:
    """Mark down pieces of phrases, and few Latin letters: often a code or a bit of a name."""
    alone = vocabulary.counts / np.maximum(vocabulary.counts @ vocabulary.contains, 1)
    letters = np.array([len(term) if term.isascii() else 4 for term in vocabulary.terms])
    return np.sqrt(alone) * np.minimum(letters / 4, 1) ** 4


def _varied(
    candidates: Candidates, pool: np.ndarray, scores: np.ndarray, labels: np.ndarray, count: int
) -> list[int]:
    """Pick terms one by one, favouring those that go with the earlier and reach new passages."""
    passages = candidates.passages[pool]
    npmi = pairwise_npmi(passages.T)
    listed = NearDuplicates(candidates.features.vocabulary, loose=True)
    unreached, reach = labels.copy(), passages @ labels + 1e-9
    available = np.ones(len(pool), bool)
    chosen: list[int] = []
    while len(chosen) < count and available.any():
        gain = np.log(scores) + np.log(passages @ unreached / reach + 1e-9)
        gain += _COHERENCE_WEIGHT * npmi[:, chosen].mean(1) if chosen else 0
        for best in np.argsort(-gain, stable=True).tolist():
            was_available, available[best] = available[best], False
            if was_available and listed.admit(candidates.ids[pool[best]]):
                chosen.append(best)
                unreached[passages.indices[passages.indptr[best] : passages.indptr[best + 1]]] /= 2
                break
    return pool[chosen].tolist()
