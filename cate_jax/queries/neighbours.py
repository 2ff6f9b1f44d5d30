"""The terms nearest to a term, and more terms of the kind of some examples."""

from collections.abc import Sequence

import numpy as np

from cate_jax.embedding.mined_passages import sample_passages
from cate_jax.embedding.space import Space
from cate_jax.selection.siblings import coordinations
from topic_core.arrays.vectors import unit_rows
from topic_core.text.near_duplicates import variants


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
    vocabulary, corpus = space.vocabulary, space.passages.read(sample_passages(space.passages))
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
