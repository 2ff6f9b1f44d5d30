"""Choose each category's terms: by the documents' evidence, or by the paper's Eq. 12."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from cate_jax.evidence import Evidence, class_share, closeness, top_rows
from cate_jax.occurrences import Occurrences
from topic_core import Vocabulary
from topic_core.metrics import pairwise_npmi

_BACKGROUND = 0.6
_PURE_ENOUGH = 0.76  # above this class share, reach matters more than purity
_LOYAL_ENOUGH = 0.3
_COHERENCE_WEIGHT = 4.0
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


def select_by_evidence(
    found: Occurrences,
    evidence: Evidence,
    word_vectors: Float[np.ndarray, "vocab dim"],
    count: int,
    emphasis: Float[np.ndarray, "candidate category"] | float = 1.0,
) -> list[list[int]]:
    """Return up to `count` term ids a category, best first.

    A term scores by its class share, the passages that it reaches, its closeness to the category,
    its loyalty to the name, and how often it stands alone and not as a piece of a phrase.
    """
    vocabulary = found.corpus.vocabulary
    alone = vocabulary.counts / np.maximum(vocabulary.counts @ vocabulary.contains, 1)
    # Two Latin letters are more often a code or a piece of a name than a term.
    readable = np.array([0.3 if len(t) < 3 and t.isascii() else 1 for t in vocabulary.terms])
    share = class_share(found, evidence, _BACKGROUND)
    # A short list is better than one padded with terms that any category could claim.
    least_share = max(0.5, 1.2 / (share.shape[1] + _BACKGROUND))
    scores = (
        np.where(share >= least_share, np.minimum(share, _PURE_ENOUGH), 0) ** 8
        * np.where(evidence.support >= _LEAST_SUPPORT, evidence.support, 0)
        * closeness(word_vectors[found.ids], evidence.centres) ** 0.25
        * np.minimum(evidence.loyalty / _LOYAL_ENOUGH, 1) ** 2
        * (np.sqrt(alone) * readable)[found.ids, None]
    )
    scores *= emphasis
    lists = []
    for category, pool in enumerate(top_rows(scores, 6 * max(count, 10)).T):
        pool = pool[scores[pool, category] > 0]
        order = _varied(found, pool, scores[pool, category], evidence.labels[:, category], count)
        lists.append(found.ids[order].tolist())
    return lists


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
