"""What the model learns from: sampled documents, less stop words, rare terms and boilerplate."""

import textwrap

import numpy as np
from jaxtyping import Bool, Int

from seanmf_jax.config import Config
from seanmf_jax.matrices.anchors import Anchors
from seanmf_jax.matrices.sample import draw_sample
from topic_core.arrays.ragged import Ragged
from topic_core.errors import InputError
from topic_core.text.corpus import Corpus
from topic_core.text.repeats.boilerplate_terms import boilerplate_terms
from topic_core.text.settings import TextSettings
from topic_core.text.tf_idf import document_frequencies

_USUAL_CUTS = (3, 2, 1)  # documents that a term must be in, in order of preference
_MOST_EMPTIED = 0.05  # the share of documents that the cut may leave without a term


def _usable_terms(
    sample: Ragged, is_stop: Bool[np.ndarray, "vocab"], text: TextSettings, config: Config
) -> tuple[Bool[np.ndarray, "vocab"], Bool[np.ndarray, "vocab"]]:
    """Return which terms to use, and which others are left out only for being boilerplate."""
    present = sample.document_term()
    spread = document_frequencies(present)
    spread[is_stop & (not config.keep_stop_words)] = 0

    def documents(kept: np.ndarray) -> int:
        return int(np.count_nonzero(present @ kept))

    fixed = (spread > 0) & (text.skip_boilerplate and boilerplate_terms(sample, spread > 0))
    # If most documents would be left with no shared term, the "boilerplate" is their content.
    if fixed.any() and 2 * documents((spread > 1) & ~fixed) < documents(spread > 0):
        fixed[:] = False
    spread[fixed] = 0

    enough = (1 - _MOST_EMPTIED) * documents(spread > 0)
    cuts = (1,) if config.keep_rare_terms else _USUAL_CUTS
    least = text.min_documents or next(cut for cut in cuts if documents(spread >= cut) >= enough)
    return spread >= least, fixed


def training_set(
    corpus: Corpus, seeds: Anchors, text: TextSettings, config: Config
) -> tuple[Ragged, Int[np.ndarray, "term"], tuple[str, ...]]:
    """Return the documents to learn from, their terms' ids, and notes on what was left out."""
    sample, vocabulary = draw_sample(corpus, config, seeds), corpus.vocabulary
    kept, boilerplate = _usable_terms(sample, vocabulary.is_stop, text, config)
    for ids in seeds:
        kept[ids[np.isin(ids, sample.tokens)]] = True
    notes = list(corpus.notes)
    if len(sample.tokens) < (usable := corpus.lengths[~corpus.repeats].sum()):
        notes.append(
            f"The topics were learned from a random {len(sample.tokens):,} of {usable:,} words, in "
            f"{len(sample):,} documents. sample_tokens=0 uses all, with more time and memory."
        )
    if left_out := [vocabulary.terms[index] for index in np.flatnonzero(boilerplate & ~kept)]:
        shown = textwrap.shorten(", ".join(left_out), 120, placeholder=" ...")
        notes.append(f"Terms left out as boilerplate (see skip_boilerplate): {shown}")
    term_ids = np.flatnonzero(kept)
    return sample.of_terms(term_ids).without_empty(), term_ids, tuple(notes)


def check_sizes(bags: Ragged, documents: int, least: int, config: Config, num_named: int) -> None:
    lower = f" A term must be in {least} documents; min_documents lowers that." if least > 1 else ""
    if not bags.num_terms:
        raise InputError(
            f"No terms are left in the {documents:,} documents: every word is a stop word or "
            f"a number, or is too rare.{lower} Set keep_stop_words to use stop words and numbers."
        )
    automatic = config.num_topics == "auto"
    count = max(config.min_topics, num_named) if automatic else int(config.num_topics)
    if count < num_named:
        raise InputError(
            f"There are {num_named} categories but num_topics is {count}. It counts the named "
            f"topics too, so make it {num_named} or more."
        )
    if count > min(bags.num_terms, len(bags)):
        raise InputError(
            f"Cannot find {count:,} topics in {len(bags):,} distinct usable documents with "
            f"{bags.num_terms:,} terms. Lower {'min_topics' if automatic else 'num_topics'} to "
            f"{min(bags.num_terms, len(bags)):,} or less, or add text.{lower}"
        )
