"""The passages that labels and terms are learned from: all, or a sample of a large corpus."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Int

from topic_core.arrays.sampling import sample_rows
from topic_core.categories.mentions import Mentions
from topic_core.text.passages import Passages

_MOST_TOKENS, _MOST_PASSAGES = 2**23, 2**18
_NAMED_PASSAGES = 300  # sample at least this many that name each category, if they exist


def sampled_share(passages: Passages) -> float:
    tokens, count = max(passages.lengths.sum(), 1), max(len(passages), 1)
    return min(_MOST_TOKENS / tokens, _MOST_PASSAGES / count, 1)


def sample_passages(
    passages: Passages, mentions: Sequence[Mentions] = ()
) -> Int[np.ndarray, "passage"] | slice:
    """Choose passages at random, and more of those that use a rare name."""
    share, counts = sampled_share(passages), passages.corpus.vocabulary.counts
    if share >= 1:
        return slice(None)
    rare = (m.terms for m in mentions if share * counts[m.terms].sum() < 4 * _NAMED_PASSAGES)
    bounds = (_MOST_TOKENS, _MOST_PASSAGES)
    return np.sort(
        sample_rows(passages.lengths, *bounds, 0, map(passages.holding, rare), _NAMED_PASSAGES)
    )
