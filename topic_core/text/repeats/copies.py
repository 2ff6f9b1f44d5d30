"""Find the documents that copy an earlier one."""

import numpy as np
from jaxtyping import Bool

from topic_core.arrays.counting import SPREAD
from topic_core.arrays.spans import Span, cut_spans
from topic_core.arrays.threads import in_parallel
from topic_core.text.repeats.runs import Hasher
from topic_core.text.settings import TextSettings
from topic_core.text.words.lexicon import Words

_SHORT_DOCUMENT = 4  # words; many people write the same "too expensive" unaided
_SHORT_COPIES = 5  # repeats of a short document that still count, to match the default `min_count`


def find_copies(words: Words, settings: TextSettings) -> Bool[np.ndarray, "document"]:
    """Mark each document that has the words of an earlier one, in order, apart from numbers."""
    if not settings.skip_copies:
        return np.zeros(len(words.lengths), bool)
    has_letter, spans = words.lexicon.has_letter, cut_spans(words.offsets)
    hasher = Hasher(max((span.size for span in spans), default=0))

    def hash_documents(span: Span) -> tuple[np.ndarray, np.ndarray]:
        ids = span.of(words.ids)
        places = np.flatnonzero(has_letter.take(ids))
        offsets = np.searchsorted(places, span.offsets)
        sums = hasher.sums(ids.take(places))[offsets]
        return np.diff(sums) * hasher.inverses[offsets[:-1]], np.diff(offsets).astype(np.uint64)

    hashes, sizes = np.zeros((2, len(words.offsets) - 1), np.uint64)
    for span, (hashed, size) in zip(spans, in_parallel(hash_documents, spans), strict=True):
        hashes[span.documents] += hashed * SPREAD ** sizes[span.documents]
        sizes[span.documents] += size
    order = np.argsort(hashes, stable=True)
    earlier = np.empty(len(hashes), np.int64)
    earlier[order] = np.arange(len(order)) - np.searchsorted(hashes[order], hashes[order])
    return (sizes > 0) & (earlier >= np.where(sizes > _SHORT_DOCUMENT, 1, _SHORT_COPIES))
