"""Where terms occur in raw texts, whichever method listed them.

The judge has its own, plain tokens, runs of letters and digits, so that it favours no method's
vocabulary, and finds a word inside a phrase too.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse

from topic_core.text.words.batches import text_batches

Phrase = tuple[str, ...]


def phrases(terms: Sequence[str]) -> list[Phrase]:
    split = _split(pa.array(terms, pa.large_string()))
    return [tuple(filter(None, words)) for words in split.to_pylist()]


def find(texts: Iterable[str], wanted: Sequence[Phrase]) -> scipy.sparse.csc_array:
    """Return a documents x phrases matrix with 1 where the phrase is in the document."""
    words = sorted({word for phrase in wanted for word in phrase})
    index = {word: place for place, word in enumerate(words)}
    spelled = [[index[word] for word in phrase] for phrase in wanted]
    known = pa.array(words, pa.large_string())
    parts = [_find(batch, known, spelled) for batch in text_batches(texts)]
    return scipy.sparse.vstack(parts, format="csc")


def _find(texts: pa.Array, words: pa.Array, spelled: list[list[int]]) -> scipy.sparse.csc_array:
    split = _split(texts)
    ids = pc.index_in(split.flatten(), value_set=words).fill_null(-1).to_numpy()
    documents = pc.list_parent_indices(split).to_numpy()
    known = np.flatnonzero(ids >= 0)
    known = known[np.argsort(ids[known])]
    bounds = np.searchsorted(ids[known], np.arange(len(words) + 1))
    hits = []
    for phrase in spelled:
        starts = known[bounds[phrase[0]] : bounds[phrase[0] + 1]] if phrase else known[:0]
        starts = starts[starts + len(phrase) <= len(ids)]
        for step, word in enumerate(phrase[1:], 1):
            follows = (ids[starts + step] == word) & (documents[starts + step] == documents[starts])
            starts = starts[follows]
        hits.append(np.unique(documents[starts]))
    rows, ends = np.concatenate([known[:0], *hits]), np.cumsum([0, *map(len, hits)])
    return scipy.sparse.csc_array((np.ones(len(rows)), rows, ends), (len(texts), len(spelled)))


def _split(texts: pa.Array) -> pa.Array:
    plain = pc.utf8_lower(pc.utf8_normalize(texts, "NFKC"))
    return pc.split_pattern_regex(plain, r"[^\pL\pM\pN]+")
