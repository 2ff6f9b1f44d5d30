"""Look around a trained space: near terms, more terms of a kind, and telling documents."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from cate_jax.embedding.space import Space
from cate_jax.labelling.classifier import Labelling
from cate_jax.labelling.sample import sample_passages
from cate_jax.selection.candidates import coordinations, variants
from cate_jax.selection.topics import Topic
from topic_core.arrays.vectors import unit_rows
from topic_core.text.passages import Passages


class Example(NamedTuple):
    row: int  # of the input, from 0
    score: float
    text: str  # the document's words, without punctuation


def nearest_terms(space: Space, term: int, count: int) -> list[tuple[str, float]]:
    cosine = space.word_vectors @ space.word_vectors[term]
    others = np.flatnonzero(space.trained & ~space.vocabulary.is_stop)
    others = others[others != term]
    best = others[np.argsort(-cosine[others], kind="stable")[:count]]
    return [(space.vocabulary.terms[index], float(cosine[index])) for index in best]


def expand_set(space: Space, examples: Sequence[int], count: int) -> list[str]:
    """Return more terms of the examples' kind.

    Nearness alone gives what goes with a country, such as its currency. Another country is near to
    all the examples at once, as a word and as a context, and the text lists it beside them. Each
    term found joins the examples.
    """
    vocabulary, corpus = space.vocabulary, space.spans.read(sample_passages(space.spans))
    contexts = space.context_vectors - space.context_vectors[space.trained][:5000].mean(0)
    vectors = unit_rows(np.hstack([unit_rows(space.centred_vectors), unit_rows(contexts)]))
    in_lists = coordinations(corpus, [np.flatnonzero(space.trained)])[:, 0]
    fixed = (vectors @ vectors[list(examples)].T).min(1)
    fixed += 0.3 * np.log(np.minimum((in_lists + 0.2) / (vocabulary.counts + 20), 0.1))
    free = space.trained & ~vocabulary.is_stop & (vocabulary.leads_name < 0.6)
    partners = np.zeros(len(vocabulary))
    members: list[int] = []
    joining = list(examples)
    while joining:
        members += joining
        partners += (coordinations(corpus, [np.array([term]) for term in joining]) > 0).sum(1)
        free &= ~variants(vocabulary, [vocabulary.terms[term] for term in joining])
        scores = fixed + 2 * vectors @ vectors[members].mean(0) + 0.6 * np.log1p(partners)
        wanted = free.any() and len(members) < len(examples) + count
        joining = [int(np.argmax(np.where(free, scores, -np.inf)))] if wanted else []
    return [vocabulary.terms[term] for term in members[len(examples) :]]


def term_scores(space: Space, term: int) -> Float[np.ndarray, "document"]:
    """Score the documents that use a term by how near their best such passage is to it."""
    counts = space.spans.uses([term]).tocoo()
    rows, uses = counts.row, counts.data
    centred = space.passage_vectors[rows] - space.passage_vectors.mean(0)
    nearness = (1 + unit_rows(centred) @ unit_rows(space.centred_vectors[term])) / 2
    scores = np.zeros(len(space.passage_counts))
    np.maximum.at(scores, space.passage_documents[rows], nearness * uses / (uses + 0.5))
    return scores


def category_scores(
    space: Space, labelling: Labelling, topic: Topic
) -> Float[np.ndarray, "document"]:
    """Score a category's documents by confidence, scope, and how rich they are in its terms."""
    vocabulary = space.vocabulary
    terms = [
        t for t in topic.terms + vocabulary.spell(topic.category.terms) if t in vocabulary.index
    ]
    held = np.diff(Passages.whole(space.corpus).uses([vocabulary.index[t] for t in terms]).indptr)
    richness = (held + 0.1) / np.sqrt(space.corpus.lengths + 100)
    own = np.array(labelling.labels) == topic.name
    return own * labelling.confidence * labelling.in_scope * richness


def best_documents(
    space: Space, scores: Float[np.ndarray, "document"], count: int
) -> list[Example]:
    """Return the documents with the highest positive scores, without copies."""
    found: dict[str, Example] = {}
    for row in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > 0)].tolist():
        if len(found) == count:
            break
        text = space.words.text(row)
        found.setdefault(text, Example(row, float(scores[row]), text))
    return list(found.values())
