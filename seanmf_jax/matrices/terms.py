"""Choose the model's terms: those that are not stop words, rare or boilerplate."""

import numpy as np
from jaxtyping import Bool

from seanmf_jax.config import Config
from topic_core.text.ragged import Bags
from topic_core.text.repeats.boilerplate_terms import find_boilerplate
from topic_core.text.settings import TextSettings

_USUAL_CUTS = (3, 2, 1)  # documents that a term must be in, in order of preference
_MOST_EMPTIED = 0.05  # the share of documents that the cut may leave without a term


def choose_terms(
    sample: Bags, is_stop: Bool[np.ndarray, "vocab"], text: TextSettings, config: Config
) -> tuple[Bool[np.ndarray, "vocab"], Bool[np.ndarray, "vocab"]]:
    """Return which terms to use, and which others are left out only for being boilerplate."""
    present = sample.counts()
    spread = np.bincount(present.indices, minlength=sample.num_terms)
    spread[is_stop & (not config.keep_stop_words)] = 0

    def documents(kept: np.ndarray) -> int:
        return int(np.count_nonzero(present @ kept))

    fixed = (spread > 0) & (text.skip_boilerplate and find_boilerplate(sample, spread > 0))
    # Where most texts hold nothing else, the fixed wording is what they have to say.
    if fixed.any() and 2 * documents((spread > 1) & ~fixed) < documents(spread > 0):
        fixed[:] = False
    spread[fixed] = 0

    enough = (1 - _MOST_EMPTIED) * documents(spread > 0)
    cuts = (1,) if config.keep_rare_terms else _USUAL_CUTS
    least = text.min_documents or next(cut for cut in cuts if documents(spread >= cut) >= enough)
    return spread >= least, fixed
