"""The documents that topics are learned from: each distinct one, or a bounded sample."""

import itertools
from collections.abc import Iterator

import numpy as np
from jaxtyping import Bool, Int

from seanmf_jax.config import Config
from seanmf_jax.matrices.anchors import Anchors
from topic_core.arrays.on_disk import ranges
from topic_core.text.corpus import Corpus
from topic_core.text.ragged import Bags

PART_TOKENS = 2**22
_MOST_WEIGHTS = 10**8  # documents x topics, of which the solver holds two arrays
_LEAST_DOCUMENTS = 20_000  # long ones give only a stretch each, so that so many fit
_LEAST_STRETCH = 100
_SEED_DOCUMENTS = 200  # for each name, so that a rare one is in the sample


def draw_sample(corpus: Corpus, config: Config, seeds: Anchors = ()) -> Bags:
    """Return the chosen documents, in order and with their stop words."""
    random, lengths = np.random.default_rng(config.seed), corpus.lengths
    taken = _tokens_to_take(corpus, config, seeds, random)
    firsts = corpus.offsets[:-1] + random.integers(lengths - taken + 1)
    every_seed = np.concatenate([np.zeros(0, int), *seeds])

    def stretches(rows: np.ndarray, part: Bags) -> tuple[np.ndarray, np.ndarray]:
        part, rows = part.only(taken[rows] > 0).without_empty(), rows[taken[rows] > 0]
        starts = part.offsets[:-1] + firsts[rows] - corpus.offsets[rows]
        kept = np.isin(part.tokens, every_seed)
        kept[ranges(starts, taken[rows])] = True
        return part.tokens[kept], np.diff(np.append(0, np.cumsum(kept))[part.offsets])

    found = itertools.starmap(stretches, _parts(corpus))
    tokens, sizes = map(np.concatenate, zip(*found, strict=True))
    return Bags(tokens, np.append(0, np.cumsum(sizes)), len(corpus.vocabulary))


def _tokens_to_take(
    corpus: Corpus, config: Config, seeds: Anchors, random: np.random.Generator
) -> Int[np.ndarray, "document"]:
    taken = np.where(corpus.repeats, 0, corpus.lengths)
    if not config.sample_tokens:
        return taken
    order = random.permutation(np.flatnonzero(taken))
    if taken.sum() > config.sample_tokens:
        fair_share = config.sample_tokens // min(len(order), _LEAST_DOCUMENTS)
        taken = np.minimum(taken, max(fair_share, _LEAST_STRETCH))
    topics = config.max_topics if config.num_topics == "auto" else int(config.num_topics)
    filled = np.searchsorted(np.cumsum(taken[order]), config.sample_tokens, side="right")
    left_out = order[min(max(filled, 1), _MOST_WEIGHTS // topics) :]
    for own in seeds if len(left_out) else ():
        rows = _mentions(corpus, own, taken > 0)
        left_out = np.setdiff1d(left_out, rows[:: 1 + len(rows) // _SEED_DOCUMENTS])
    taken[left_out] = 0
    return taken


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
