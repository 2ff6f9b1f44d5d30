"""A corpus's passages as the shared labelling model sees them."""

import numpy as np
from jaxtyping import Float

from cate_jax.embedding.space import common_direction
from cate_jax.labelling.features import Meanings
from topic_core.arrays.vectors import unit_rows
from topic_core.labelling.evidence import Signals


def make_signals(
    meanings: Meanings,
    word_vectors: Float[np.ndarray, "vocab dim"],
    related_cosine: float,
    category_vectors: Float[np.ndarray, "category dim"] | None = None,
) -> Signals:
    """Combine the features, the encoder's vectors and the corpus's own."""
    features = meanings.features
    words = features.centred(word_vectors)
    learned, directions = unit_rows(features.terms @ words), features.name_directions(words)
    sampled = bool(meanings.vectors and meanings.vectors.is_sampled)
    encoded = _approximated(meanings, learned) if sampled else meanings.passages
    cosines = meanings.term_cosines
    if cosines is None:
        cosines = unit_rows(words) @ directions.T
    if category_vectors is not None:
        # A category that neither the corpus nor an encoder knows has learned nothing.
        known = directions.any(1, keepdims=True) | (meanings.term_cosines is not None)
        trained = unit_rows(
            category_vectors - common_direction(word_vectors, features.vocabulary, features.trained)
        )
        directions = unit_rows(directions + known * trained)
    by_corpus = learned @ directions.T
    return Signals(
        encoder_vectors=encoded,
        corpus_vectors=learned,
        terms=features.terms[:, features.usable],
        lengths=features.corpus.lengths,
        by_encoder=encoded @ meanings.names.for_documents.T if meanings.names else 0 * by_corpus,
        by_corpus=by_corpus,
        name_words=features.name_words,
        mentions=features.mentioned,
        anchors=features.early_mentions
        + features.counts @ _related(meanings, cosines, related_cosine),
        approximate=sampled,
    )


def _related(
    meanings: Meanings, cosines: np.ndarray, least: float
) -> Float[np.ndarray, "vocab category"]:
    """Return how far each term stands for a name, as "swiss" does for "switzerland".

    It must be nearer to that name than to any other, and be used with it, as "israel" is not.
    """
    features = meanings.features
    rival = np.sort(cosines, axis=1)[:, -2:-1] if cosines.shape[1] > 1 else least
    margins = np.maximum(cosines - np.maximum(rival, least), 0) / (1 - least)
    near = np.flatnonzero(margins.any(1))
    named = (features.mentioned > 0).astype(np.float32)
    together = (features.counts[:, near] > 0).T @ named
    # A name that is hardly used cannot vouch for a term, nor speak against it.
    unknown = 1 / (1 + named.sum(0))
    vouched = np.maximum((together + 0.5) / (features.frequencies[near, None] + 2), unknown)
    # The encoder's cosine is independent evidence, so it needs less support. The corpus's is not.
    margins[near] *= vouched if meanings.term_cosines is None else np.sqrt(vouched)
    return margins.astype(np.float32)


def _approximated(meanings: Meanings, learned: np.ndarray) -> Float[np.ndarray, "passage meaning"]:
    """Estimate the encoder's vectors from the terms', by ridge regression on those it read."""
    features, meaning = meanings.features, meanings.vectors
    assert meaning is not None
    table = meaning.term_table(features.vocabulary)
    inputs = np.hstack([unit_rows(features.terms @ table), learned])
    inputs -= inputs.mean(0)
    firsts = np.minimum(np.searchsorted(features.documents, meaning.rows), len(inputs) - 1)
    read = features.documents[firsts] == meaning.rows
    known, targets = inputs[firsts[read]], meaning.vectors[read].astype(np.float32)
    middle = meaning.vectors.mean(0, dtype=np.float32)
    # With no example to go by, a passage is the mean of its terms.
    start = 0.5 * np.eye(inputs.shape[1], table.shape[1], dtype=np.float32)
    gram = known.T @ known + np.eye(inputs.shape[1], dtype=np.float32)
    change = np.linalg.solve(gram, known.T @ (targets - middle - known @ start))
    return unit_rows(inputs @ (start + change) + middle)
