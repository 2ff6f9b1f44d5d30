"""The documents that topics are learned from: each distinct one, or a bounded sample."""

import numpy as np
from jaxtyping import Int

from seanmf_jax.config import Config
from seanmf_jax.matrices.anchors import Anchors
from topic_core.arrays.ragged import Ragged
from topic_core.arrays.rows import ranges, slices_of
from topic_core.arrays.sampling import sample_rows
from topic_core.text.corpus import Corpus
from topic_core.text.passages import Passages

_PART_TOKENS = 2**22
_MOST_WEIGHTS = 10**8  # documents x topics, of which the solver holds two arrays
_LEAST_DOCUMENTS = 20_000  # long documents are cut short, so that this many fit in the sample
_LEAST_STRETCH = 100
_SEED_DOCUMENTS = 200  # for each name, so that a rare one is in the sample


def draw_sample(corpus: Corpus, config: Config, seeds: Anchors = ()) -> Ragged:
    """Return the chosen documents, in order and with their stop words.

    A long document may be cut to a random stretch. Its uses of the `seeds` are kept even outside
    that stretch.
    """
    lengths, taken = corpus.lengths, _tokens_to_take(corpus, config, seeds)
    firsts = np.random.default_rng(config.seed).integers(lengths - taken + 1)
    rows, every_seed = np.flatnonzero(taken), np.concatenate([np.zeros(0, int), *seeds])
    chosen, parts = Passages(corpus, corpus.offsets[rows], lengths[rows]), []
    for group in slices_of(chosen.lengths, _PART_TOKENS):
        part = chosen.read(group)
        kept = np.isin(part.tokens, every_seed)
        kept[ranges(part.offsets[:-1] + firsts[rows[group]], taken[rows[group]])] = True
        parts.append(part.where(kept))
    return Ragged.joined(parts)


def _tokens_to_take(corpus: Corpus, config: Config, seeds: Anchors) -> Int[np.ndarray, "document"]:
    sizes = np.where(corpus.repeats, 0, corpus.lengths)
    if not config.sample_tokens:
        return sizes
    if sizes.sum() > config.sample_tokens:
        fair_share = config.sample_tokens // min(int(np.count_nonzero(sizes)), _LEAST_DOCUMENTS)
        sizes = np.minimum(sizes, max(fair_share, _LEAST_STRETCH))
    topics = config.max_topics if config.num_topics == "auto" else int(config.num_topics)
    bounds, named = (
        (config.sample_tokens, _MOST_WEIGHTS // topics),
        map(Passages.whole(corpus).holding, seeds),
    )
    rows = sample_rows(sizes, *bounds, config.seed, named, _SEED_DOCUMENTS)
    return sizes * np.isin(np.arange(len(sizes)), rows)
