"""LDA and Seeded LDA by tomotopy's Gibbs sampler, and how a category finds its topic."""

from collections.abc import Sequence

import numpy as np
import scipy.optimize
from jaxtyping import Float, Int

from experiments.papers.cate.baselines.text import Text
from experiments.papers.extras import require
from topic_core import Mentions

RELEVANCE = 0.6  # Sievert and Shirley's weight of a term's probability against its lift
_WORD_PRIOR = 0.01


def assign_topics(
    text: Text, topics: int, sweeps: int, seed: int, seeded: Sequence[Mentions] = ()
) -> Int[np.ndarray, "token"]:
    """Return each token's topic. Topic k has the mentions of category k as its seeds, if any.

    A seed's prior in its own topic is its count in the corpus, which keeps it there.
    """
    model = require("tomotopy").LDAModel(k=topics, eta=_WORD_PRIOR, seed=seed + 1)
    for words in text.sentences:
        model.add_doc(words)
    for topic, mention in enumerate(seeded):
        for term in mention.terms[text.counts[mention.terms] > 0]:
            prior = np.full(topics, _WORD_PRIOR)
            prior[topic] = text.counts[term]
            model.set_word_prior(text.terms[term], prior.tolist())
    model.train(sweeps, workers=1)  # on more threads the result changes from run to run
    return np.concatenate([document.topics for document in model.docs]).astype(np.int32)


def topic_uses(
    text: Text, assigned: Int[np.ndarray, "token"], topics: int
) -> Float[np.ndarray, "vocab topic"]:
    cells = text.content.tokens.astype(np.int64) * topics + assigned
    return np.bincount(cells, minlength=len(text.terms) * topics).reshape(-1, topics).astype("f4")


def match_topics(
    uses: Float[np.ndarray, "vocab topic"], mentions: Sequence[Mentions]
) -> Int[np.ndarray, "category"]:
    """Give each category a topic of its own, so that these hold most of the names' uses."""
    held = np.stack([uses[mention.terms].sum(0) for mention in mentions])
    shares = held / np.maximum(held.sum(1, keepdims=True), 1e-12)
    return scipy.optimize.linear_sum_assignment(shares, maximize=True)[1]


def relevance(uses: Float[np.ndarray, "vocab topic"]) -> Float[np.ndarray, "vocab topic"]:
    """Return p(term | topic) / p(term)^(1 - λ). Probability alone lists the commonest words."""
    overall = np.maximum(uses.sum(1, keepdims=True) / uses.sum(), 1e-30)
    return uses / np.maximum(uses.sum(0), 1e-12) / overall ** (1 - RELEVANCE)
