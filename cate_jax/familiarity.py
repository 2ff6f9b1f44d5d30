"""Tell documents of the corpus's kind from others, by the share of their words that it lacks.

A classifier sees only the words that it knows, so it would find a news topic in a film review.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Float, Int
from scipy.special import expit

from cate_jax.passages import marked_by_document
from topic_core import Corpus
from topic_core.text.spelling import flags
from topic_core.text.tokens import Words

_IGNORED, _KNOWN, _UNKNOWN = range(3)
_SAMPLE_DOCUMENTS, _SAMPLE_WORDS = 5000, 1000  # of the corpus, and of each
_PRIOR_WORDS = 10  # of the usual kind, so that one odd word does not make a title foreign


def word_kinds(corpus: Corpus) -> Int[np.ndarray, "string"]:
    """Sort the corpus's distinct words. Stop words and numbers say nothing."""
    terms, words = pa.array(corpus.vocabulary.terms, pa.large_string()), corpus.words
    known, stop = (
        flags(pc.is_in(words.spellings, own))
        for own in (pc.split_pattern(terms, " ").values, terms.filter(corpus.vocabulary.is_stop))
    )
    return np.select([stop | ~words.has_letter, known], [_IGNORED, _KNOWN], _UNKNOWN).astype("i1")


def usual_shares(corpus: Corpus) -> Float[np.ndarray, "2"]:
    """Return the corpus's own share of unknown words, and what few of its documents exceed."""
    offsets, every = corpus.words.offsets, -(-len(corpus) // _SAMPLE_DOCUMENTS)
    sample = corpus.words.runs(
        offsets[:-1:every], np.minimum(np.diff(offsets), _SAMPLE_WORDS)[::every]
    )
    unknown, total = _counts(sample, word_kinds(corpus))
    mean = unknown.sum() / max(total.sum(), 1)
    return np.array([mean, np.quantile(_shares(unknown, total, mean), 0.98)], np.float32)


def familiarity(
    words: Words, kinds: Int[np.ndarray, "string"], usual: Float[np.ndarray, "2"]
) -> Float[np.ndarray, "document"]:
    """Return about 1 for a document within the usual shares, falling to 0 soon past them."""
    shares = _shares(*_counts(words, kinds), usual[0])
    return expit((usual[1] + 0.08 - shares) / 0.02).astype(np.float32)


def _counts(words: Words, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    own = kinds.take(words.ids)
    return marked_by_document(words, own == _UNKNOWN), marked_by_document(words, own != _IGNORED)


def _shares(unknown: np.ndarray, total: np.ndarray, mean: float) -> np.ndarray:
    return (unknown + _PRIOR_WORDS * mean) / (total + _PRIOR_WORDS)
