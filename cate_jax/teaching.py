"""Train the classifier from the category names alone.

Two teachers label the passages. One goes by words: the names, the mined terms, and a model that
predicts a name from the words around it. The other goes by theme: clusters of passage vectors
that start at the categories. Each counts as far as it agrees with the names, so themes have no say
about countries, which cut across them, and a name as loose as "good" has little say itself.
"""

from collections.abc import Sequence

import numpy as np
import scipy.sparse
from jaxtyping import Float
from scipy.special import expit, log_softmax, softmax

from cate_jax.candidates import unit_rows
from cate_jax.classifier import Classifier
from cate_jax.evidence import Evidence
from cate_jax.familiarity import usual_shares
from cate_jax.features import tf_idf, weighted_counts
from cate_jax.linear import linear_fitter
from cate_jax.occurrences import Occurrences
from cate_jax.space import Space
from cate_jax.themes import Themes, spherical_clusters
from topic_core.text.store import return_free_memory

_OTHER_THEMES = 10
_TRUSTED_AGREEMENT = 0.6


def train_classifier(
    found: Occurrences, evidence: Evidence, space: Space, terms: Sequence[Sequence[int]], seed: int
) -> Classifier:
    """`terms` holds each category's best term ids."""
    names = [mention.terms for mention in found.mentions]
    counts = weighted_counts(found.corpus)
    name_uses = _root_counts(counts, names)
    counts = counts @ found.corpus.vocabulary.contains
    spread = np.bincount(counts.indices, minlength=counts.shape[1])
    is_name = np.isin(np.arange(len(spread)), np.concatenate(names))
    usable = space.trained & ((spread >= 3) | is_name)
    idf = (usable * (1 + np.log((counts.shape[0] + 1) / (spread + 1)))).astype(np.float32)
    features = tf_idf(counts, idf)
    listed = _root_counts(counts, terms)
    del counts
    vectors = space.passage_vectors[found.rows] + 0.5 * unit_rows(features @ space.centred_vectors)
    by_theme, theme_scope = _theme_logits(vectors, evidence, seed)
    del vectors
    return_free_memory()
    fit_linear = linear_fitter(features, space.centred_vectors, usable)
    return_free_memory()

    def fit(
        visible: np.ndarray, labels: np.ndarray, scope: np.ndarray, penalty: float
    ) -> Classifier:
        return Classifier(idf, *fit_linear(visible, labels, scope, penalty))

    named = (found.mentioned > 0) / np.maximum((found.mentioned > 0).sum(1, keepdims=True), 1)
    guesser = fit(usable & ~is_name, named, named.sum(1), penalty=3.0)
    guesses = log_softmax((features @ guesser.weights + guesser.bias)[:, :-1], 1)
    by_lexicon = np.maximum(evidence.votes - evidence.name_votes, 0)
    marks = 2 * name_uses + by_lexicon
    marks += 1.5 * listed

    agreements = [_agreement(s, named) for s in (by_theme, by_lexicon + 0.01 * by_theme)]
    theme_trust = min(agreements[0] / agreements[1], 1) ** 8
    word_trust = min(max(agreements) / _TRUSTED_AGREEMENT, 1) ** 6
    # How often a name is used tells a category's size only where themes cannot.
    by_words = marks + 0.5 * guesses - theme_trust * np.log(named.mean(0) + 1e-9)
    logits = word_trust * by_words + 2 * theme_trust * np.logaddexp(by_theme, -4)
    word_scope = 0.5 * (np.minimum(marks.max(1), 8) - 1)
    scope = expit(theme_trust * theme_scope + word_trust * word_scope + 2 * (1 - word_trust))

    shares = softmax(_with_sizes(logits), 1)
    classifier = fit(usable, shares * shares.max(1, keepdims=True) ** 2, scope, penalty=0.3)
    return classifier._replace(usual_unknown=usual_shares(space.corpus))


def _root_counts(counts: scipy.sparse.csr_array, groups: Sequence) -> np.ndarray:
    members = np.zeros((counts.shape[1], len(groups)), np.float32)
    for column, terms in enumerate(groups):
        members[terms, column] = 1
    return np.sqrt(counts @ members)


def _theme_logits(
    vectors: Float[np.ndarray, "passage dim"], evidence: Evidence, seed: int
) -> tuple[Float[np.ndarray, "passage category"], Float[np.ndarray, "passage"]]:
    """Return log p(category) by theme, and the log-odds of any category against other themes."""
    themes, size = Themes(vectors), len(evidence.centres)
    start = softmax(60 * themes.vectors @ (evidence.centres - evidence.centres.mean(0)).T, 1)
    among_names = themes.settle(start, 15, sharpness=2.0)
    unlabelled = np.clip(1 - evidence.labels.sum(1, keepdims=True), 0, 1)
    others = spherical_clusters(themes.vectors, unlabelled[:, 0], _OTHER_THEMES, seed)
    leaning = np.pad(0.5 * evidence.votes, ((0, 0), (0, others.shape[1])))
    among_all = themes.settle(np.hstack([start * (1 - unlabelled), others]), 5, leaning=leaning)
    scope = among_all[:, :size].max(1) - among_all[:, size:].max(1)
    return log_softmax(0.6 * among_names, 1), scope


def _agreement(scores: np.ndarray, named: np.ndarray) -> float:
    """Return balanced accuracy on passages that use just one name, from chance (0) to 1."""
    size, best = named.shape[1], scores.argmax(1)
    rates = [np.mean(best[own] == k) for k, own in enumerate(named.T == 1) if own.any()]
    if size == 1 or not rates:
        return 1.0
    return max(float(np.mean(rates) - 1 / size) / (1 - 1 / size), 1e-2)


def _with_sizes(logits: np.ndarray) -> np.ndarray:
    """Lean towards the larger categories, by half the log of their estimated shares."""
    lean = np.zeros(logits.shape[1], logits.dtype)
    for _ in range(4):
        lean = 0.5 * np.log(softmax(logits + lean, 1).mean(0) + 1e-9)
    return logits + lean
