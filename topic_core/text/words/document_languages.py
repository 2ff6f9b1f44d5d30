"""Tell which documents are in another language than the corpus, by their function words."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse

from topic_core.arrays.ragged import Ragged
from topic_core.arrays.rows import indicator_columns
from topic_core.text.words.languages import stop_list
from topic_core.text.words.lexicon import Words
from topic_core.text.words.stop_words import STOP_WORDS

_LEAST_WORDS = 3  # of another language's list, which must also be this share of the document
_LEAST_SHARE = 0.3


@functools.cache
def _function_words() -> tuple[list[str], pa.Array, scipy.sparse.csr_array]:
    """Return the languages, all their listed words, and the words x languages table of them."""
    import stopwordsiso

    codes = sorted(stopwordsiso.langs())
    # One Latin letter, or a word that English lists too, says nothing of another language.
    lists = [
        [
            w
            for w in stop_list(code)
            if code == "en" or (w not in STOP_WORDS and (len(w) > 1 or not w.isascii()))
        ]
        for code in codes
    ]
    words = pa.array(itertools.chain(*lists), pa.large_string()).dictionary_encode()
    groups = np.split(words.indices.to_numpy(), np.cumsum(list(map(len, lists)))[:-1])
    return codes, words.dictionary, indicator_columns(groups, len(words.dictionary))


def other_languages(words: Words, known: Sequence[str]) -> np.ndarray:
    """Return the code of each document that is clearly in none of the `known` languages, or ""."""
    codes, listed, table = _function_words()
    used = pa.array(words.ids).dictionary_encode()
    spelled = pc.utf8_lower(words.lexicon.arrow.take(used.dictionary))
    places = (
        pc.index_in(spelled, value_set=listed).fill_null(-1).to_numpy()[used.indices.to_numpy()]
    )
    listed_uses = Ragged(places, words.offsets, len(listed)).where(places >= 0)
    rows = np.flatnonzero(
        listed_uses.lengths >= np.maximum(_LEAST_WORDS, _LEAST_SHARE * words.lengths)
    )
    hits = (listed_uses.entries()[rows] @ table).toarray()
    at_home = hits[:, np.isin(codes, known)].max(axis=1, initial=0)
    least = np.maximum(
        np.maximum(_LEAST_WORDS, _LEAST_SHARE * words.lengths[rows]), 2 * at_home + 1
    )
    languages = np.full(len(words.lengths), "", object)
    languages[rows] = np.where(hits.max(axis=1) >= least, np.array(codes)[hits.argmax(axis=1)], "")
    return languages
