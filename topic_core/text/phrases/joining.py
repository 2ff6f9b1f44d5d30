"""Turn words into tokens: put each phrase in place of its words."""

from collections.abc import Callable, Sequence

import numpy as np
from jaxtyping import Int

from topic_core.arrays.on_disk import Spool
from topic_core.arrays.spans import Span
from topic_core.arrays.threads import in_parallel
from topic_core.text.phrases.matching import Matches, without_overlaps


def join(ids: np.ndarray, matches: Matches, phrase_ids: Int[np.ndarray, "phrase"]) -> Matches:
    """Write each phrase's id over its first word in `ids`, and -1 over its other words.

    Of overlapping matches only one is used. Returns the matches that were used.
    """
    matches = without_overlaps(matches)
    ids[matches.positions()[0]] = -1
    ids[matches.start] = phrase_ids[matches.phrase]
    return matches


def write_tokens(
    symbols_in: Callable[[Span], Int[np.ndarray, "position"]],
    spans: Sequence[Span],
    term_ids: Int[np.ndarray, "symbol"],
    documents: int,
) -> tuple[Int[np.ndarray, "token"], Int[np.ndarray, "document+1"]]:
    """Return the term ids of the symbols, without any that is -1, and the documents' offsets."""
    term_ids = np.append(term_ids.astype(np.int32), np.int32(-1))

    def tokens_in(span: Span) -> tuple[np.ndarray, np.ndarray]:
        terms = term_ids.take(symbols_in(span))
        places = np.flatnonzero(terms >= 0)
        return terms.take(places), np.diff(np.searchsorted(places, span.offsets))

    tokens, offsets = Spool(np.int32), np.zeros(documents + 1, np.int64)
    for span, (span_tokens, lengths) in zip(spans, in_parallel(tokens_in, spans), strict=True):
        tokens.append(span_tokens)
        offsets[1:][span.documents] += lengths
    return tokens.finish(), np.cumsum(offsets)
