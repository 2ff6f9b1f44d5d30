"""The documents that topics are learned from: each distinct one, up to a bounded number."""

from collections.abc import Iterator

import numpy as np
from jaxtyping import Bool, Int

from seanmf_jax.anchors import Anchors
from seanmf_jax.bags import Bags
from seanmf_jax.config import Config
from topic_core.text.corpus import Corpus

PART_TOKENS = 2**22
_MOST_WEIGHTS = 10**8  # documents x topics, of which the solver holds two arrays
_SEED_DOCUMENTS = 200  # for each name, so that a rare one is in the sample


def draw_sample(corpus: Corpus, config: Config, seeds: Anchors = ()) -> Bags:
    """Return the chosen documents, in order and with all their tokens."""
    chosen = usable_documents(corpus)
    candidates = np.random.default_rng(config.seed).permutation(np.flatnonzero(chosen))
    if config.sample_tokens:
        topics = config.max_topics if config.num_topics == "auto" else int(config.num_topics)
        filled = np.searchsorted(np.cumsum(corpus.lengths[candidates]), config.sample_tokens)
        left_out = candidates[min(filled + 1, _MOST_WEIGHTS // topics) :]
        if len(left_out):
            mentions = [_mentions(corpus, own, chosen) for own in seeds]
            chosen[left_out] = False
            for rows in mentions:
                chosen[rows[:: 1 + len(rows) // _SEED_DOCUMENTS]] = True
    tokens = [part.only(chosen[rows]).tokens for rows, part in _parts(corpus)]
    offsets = np.append(0, np.cumsum(corpus.lengths[chosen]))
    return Bags(np.concatenate(tokens), offsets, len(corpus.vocabulary))


def usable_documents(corpus: Corpus) -> Bool[np.ndarray, "document"]:
    return ~corpus.repeats & (corpus.lengths > 0)


def _mentions(
    corpus: Corpus, terms: Int[np.ndarray, "seed"], among: Bool[np.ndarray, "document"]
) -> Int[np.ndarray, "mention"]:
    found = [rows[part.of_terms(terms).lengths > 0] for rows, part in _parts(corpus)]
    rows = np.concatenate(found)
    return rows[among[rows]]


def _parts(corpus: Corpus) -> Iterator[tuple[Int[np.ndarray, "document"], Bags]]:
    first = 0
    for part in corpus.parts(PART_TOKENS):
        yield np.arange(first, first + len(part)), Bags.of(part)
        first += len(part)
