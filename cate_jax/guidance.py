"""Choose, between epochs, the terms that the topic loss pulls towards each category."""

import math
from collections.abc import Sequence

import numpy as np
from jaxtyping import Int

from cate_jax.config import Config
from cate_jax.evidence import marker_scores, name_evidence, top_rows
from cate_jax.objective import Parameters
from cate_jax.occurrences import Occurrences
from cate_jax.selection import select_by_rank
from topic_core import Mentions
from topic_core.shapes import bucket

_GUIDE_TERMS = 12


def padded_terms(
    mentions: Sequence[Mentions], terms: list[list[int]], config: Config
) -> Int[np.ndarray, "category term"]:
    """Return the seeds and `terms` in one shape for all epochs, so that none compiles anew."""
    most = config.num_terms if config.selection == "rank_product" else _GUIDE_TERMS
    width = max((len(m.seeds) for m in mentions), default=0) + most
    table = np.full((bucket(len(mentions), least=12), bucket(width, least=16)), -1, np.int32)
    for row, mention, own in zip(table, mentions, terms, strict=False):
        row[: len(mention.seeds) + len(own)] = [*mention.seeds, *own]
    return table


def guide_terms(
    table: Int[np.ndarray, "category term"], mentions: Sequence[Mentions]
) -> list[list[int]]:
    """Undo `padded_terms`."""
    rows = zip(table, mentions, strict=False)
    return [row[row >= 0][len(mention.seeds) :].tolist() for row, mention in rows]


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
