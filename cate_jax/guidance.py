"""Choose, between epochs, the terms that the topic loss pulls towards each category."""

import math

import numpy as np
from jaxtyping import Int

from cate_jax.config import Config
from cate_jax.evidence import marker_scores, name_evidence, top_rows
from cate_jax.objective import Parameters
from cate_jax.occurrences import Occurrences
from cate_jax.selection import select_by_rank

_GUIDE_TERMS = 12


def padded_terms(
    found: Occurrences, terms: list[list[int]], config: Config
) -> Int[np.ndarray, "category term"]:
    """Return the seeds and `terms` in one shape for all epochs, so that none compiles anew."""
    width = max(len(m.seeds) for m in found.mentions) + max(config.num_terms, _GUIDE_TERMS)
    table = np.full((len(terms), width), -1, np.int32)
    for row, mention, own in zip(table, found.mentions, terms, strict=True):
        row[: len(mention.seeds) + len(own)] = [*mention.seeds, *own]
    return table


def next_terms(
    parameters: Parameters, found: Occurrences, terms: list[list[int]], done: float, config: Config
) -> list[list[int]]:
    """Return the terms for the next epoch's topic loss; more of them as `done` goes from 0 to 1."""
    if config.selection == "rank_product":
        size = math.ceil(done * config.num_terms - 1e-9)
        words, categories = map(np.asarray, (parameters.word_vectors, parameters.category_vectors))
        specificity = np.exp(np.asarray(parameters.log_specificity))
        return select_by_rank(found, words, specificity, categories, terms, size, config.shortlist)
    if not 0 < done < 1:
        return terms
    # Chosen anew from the names' own passages, so that an early mistake does not feed on itself.
    words = np.asarray(parameters.word_vectors)
    scores = marker_scores(found, name_evidence(found, words), words[found.ids])
    top = top_rows(scores, math.ceil(done * _GUIDE_TERMS))
    return [
        found.ids[rows[own[rows] > 0]].tolist() for rows, own in zip(top.T, scores.T, strict=True)
    ]
