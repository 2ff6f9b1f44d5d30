"""Choose each category's terms: by the documents' evidence, or by the paper's Eq. 12."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from cate_jax.config import Config
from cate_jax.embedding.space import Space
from cate_jax.labelling.sample import Occurrences
from cate_jax.labelling.signals import Features
from topic_core import Vocabulary
from topic_core.labelling import Labels
from topic_core.metrics import pairwise_npmi

_BACKGROUND = 0.6
_PURITY_POWER, _LEAST_PURITY = 8, 0.3
_COHERENCE_WEIGHT = 4.0
_USUAL_COMPANY = 0.5  # the share of a term's passages that have the name
_LEAST_SUPPORT = 1.5  # passages


@functools.partial(jax.jit, static_argnames="shortlist")
def rank_product(
    word_vectors: Float[Array, "vocab dim"],
    specificity: Float[Array, "vocab"],
    category_vector: Float[Array, "dim"],
    name_specificity: Float[Array, ""],
    allowed: Bool[Array, "vocab"],
    shortlist: int = 0,
) -> Int[Array, ""]:
    """Eq. 12: argmin_w rank_sim(w, c) · rank_spec(w), for allowed w with κ_w > κ_c; -1 if none.

    Ranks are among those words, or among the `shortlist` of them that are nearest to c.
    """
    allowed &= specificity > name_specificity
    similarity = jnp.where(allowed, word_vectors @ category_vector, -jnp.inf)
    _, nearest = jax.lax.top_k(similarity, min(shortlist or len(allowed), len(allowed)))
    coarsest = jnp.argsort(jnp.where(allowed, specificity, jnp.inf)[nearest])
    ranks = jnp.arange(1.0, len(nearest) + 1)
    products = jnp.where(allowed[nearest[coarsest]], ranks[coarsest] * ranks, jnp.inf)
    return jnp.where(allowed.any(), nearest[coarsest[jnp.argmin(products)]], -1)


def select_by_rank(
    found: Occurrences,
    word_vectors: Float[np.ndarray, "vocab dim"],
    specificity: Float[np.ndarray, "vocab"],
    category_vectors: Float[np.ndarray, "category dim"],
    terms: list[list[int]],
    size: int,
    shortlist: int,
) -> list[list[int]]:
    """Let the categories take turns to add to their `terms` by Eq. 12, until each has `size`."""
    terms = [list(own) for own in terms]
    allowed = np.zeros((len(terms), len(specificity)), bool)
    allowed[:, found.ids] = ~found.barred.T
    allowed[:, [term for own in terms for term in own]] = False
    tables = jax.device_put((word_vectors, specificity))
    for length in range(size):
        for category, own in enumerate(terms):
            if len(own) <= length:
                name = specificity[found.mentions[category].seeds[0]]
                vector, free = category_vectors[category], allowed[category]
                term = int(rank_product(*tables, vector, name, free, shortlist))
                if term >= 0:
                    own.append(term)
                    allowed[:, term] = False
    return terms


def class_shares(
    found: Occurrences, labels: Float[np.ndarray, "passage category"], background: float
) -> tuple[Float[np.ndarray, "candidate category"], Float[np.ndarray, "candidate category"]]:
    """Return each category's share of a term's use, were all of one size, and its passages with it.

    What the labels leave over counts as `background` of one more category. Only the category with
    the largest share keeps it.
    """
    support, sizes = found.passages @ labels, labels.sum(0) + 1
    unlabelled = np.maximum(np.diff(found.passages.indptr) - support.sum(1), 0)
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
    features: Features,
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
    found, holds = features.found, features.found.holds_name[:, None]
    allowed = ~found.barred & ((holds < 0) | (holds == np.arange(len(category_vectors))))
    closeness = features.closeness(space.word_vectors, category_vectors) ** config.closeness_weight
    # "Wheat" is listed beside "grain" too, but unlike a sibling it mostly comes with the name.
    company = np.minimum(found.with_name / _USUAL_COMPANY, 1)
    joined, listed = features.siblings(space.word_vectors) & (company < 1)
    # Only a name that is used enough can tell such a term from a sibling.
    doubt = np.where(labels.anchoring > 0.5, np.where(listed, company**2 / 2, 1), ~joined)
    fitness = allowed * closeness * company**labels.needs_name * doubt
    return rank_terms(found, labels.members, fitness, space.specificity, count, config.pure_enough)


def rank_terms(
    found: Occurrences,
    labels: Float[np.ndarray, "passage class"],
    fitness: Float[np.ndarray, "candidate class"],
    specificity: Float[np.ndarray, "vocab"],
    count: int,
    pure_enough: float,
) -> list[list[int]]:
    """Rank by `fitness`, class share, passages reached, breadth, and how well a term reads."""
    share, support = class_shares(found, labels, _BACKGROUND)
    chance = 1 / (labels.shape[1] if labels.shape[1] > 1 else 1 + _BACKGROUND)
    purity = (share - chance) / (1 - chance)
    # A short list is better than one padded with terms that any category could claim.
    supported = (purity >= _LEAST_PURITY) & (support >= _LEAST_SUPPORT)
    plain = _readability(found.corpus.vocabulary) / np.maximum(specificity, 1e-3)
    scores = supported * fitness * support * plain[found.ids, None]
    scores *= np.minimum(purity, pure_enough) ** _PURITY_POWER
    lists = []
    for category, pool in enumerate(top_rows(scores, 6 * max(count, 10)).T):
        pool = pool[scores[pool, category] > 0]
        order = _varied(found, pool, scores[pool, category], labels[:, category], count)
        lists.append(found.ids[order].tolist())
    return lists


def _readability(vocabulary: Vocabulary) -> Float[np.ndarray, "vocab"]:
    """Mark down pieces of phrases, and few Latin letters: often a code or a bit of a name."""
    alone = vocabulary.counts / np.maximum(vocabulary.counts @ vocabulary.contains, 1)
    letters = np.array([len(term) if term.isascii() else 4 for term in vocabulary.terms])
    return np.sqrt(alone) * np.minimum(letters / 4, 1) ** 4


def _varied(
    found: Occurrences, pool: np.ndarray, scores: np.ndarray, labels: np.ndarray, count: int
) -> list[int]:
    """Pick terms one by one, favouring those that go with the earlier and reach new passages."""
    passages = found.passages[pool]
    npmi = pairwise_npmi(passages.T)
    stems = [_content_stems(found.corpus.vocabulary, term) for term in found.ids[pool]]
    unreached, reach = labels.copy(), passages @ labels + 1e-9
    available = np.ones(len(pool), bool)
    chosen: list[int] = []
    while len(chosen) < count and available.any():
        gain = np.log(scores) + np.log(passages @ unreached / reach + 1e-9)
        gain += _COHERENCE_WEIGHT * npmi[:, chosen].mean(1) if chosen else 0
        best = int(np.argmax(np.where(available, gain, -np.inf)))
        chosen.append(best)
        unreached[passages.indices[passages.indptr[best] : passages.indptr[best + 1]]] /= 2
        available &= [not _repeats(stems[best], other) for other in stems]
    return pool[chosen].tolist()


def _repeats(first: frozenset[str], second: frozenset[str]) -> bool:
    """Tell whether two terms share a stem, or nearly do, as `cuba` and `cuban`."""
    return not first.isdisjoint(second) or any(
        min(len(a), len(b)) >= 4 and (a.startswith(b) or b.startswith(a))
        for a in first
        for b in second
    )


def _content_stems(vocabulary: Vocabulary, term: int) -> frozenset[str]:
    stems = vocabulary.stems[term]
    # Without a final s too, for plurals such as "dvds" that the stemmer leaves.
    return frozenset(
        stem.removesuffix("s").strip(".#+") for stem in stems if stem != "of"
    ) or frozenset(stems)
