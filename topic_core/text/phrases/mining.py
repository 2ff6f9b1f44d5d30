"""Mine phrases by normalised pointwise mutual information."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Bool, Float, Int

from topic_core.arrays.counting import KeyTable, frequent_keys
from topic_core.arrays.spans import Span, cut_spans
from topic_core.text.phrases.matching import edge_keys, step, walk
from topic_core.text.words.lexicon import Words

LONGEST_PHRASE = 4
# A phrase of three or more words must account for this share of the uses of its rarest multi-word
# half. Otherwise it would only take uses away from that shorter phrase.
_LEAST_SHARE_OF_HALF = 0.3


def mine_phrases(
    words: Words,
    counted_ids: Callable[[Span, int], Int[np.ndarray, "position"]],
    counts: Int[np.ndarray, "word"],
    content: Bool[np.ndarray, "word"],
    connector: Bool[np.ndarray, "word"],
    threshold: float,
    least: int,
) -> list[str]:
    """Return the phrases that occur `least` times or more, longest first and then strongest first.

    A phrase is a run of `content` words, perhaps with a `connector` inside, that no punctuation
    cuts. Its score is the normalised PMI of its two sides, at the cut where that is lowest:
    log(p(xy) / p(x) p(y)) / -log p(xy).

    `counted_ids(span, n)` gives a span's ids and the next n, with -1 for words that do not count.
    """
    opens = np.append(content & (counts >= least), False)
    extends = opens | np.append(connector, False)
    levels: list[KeyTable] = []
    level_counts, spellings = [counts], np.arange(len(counts))[:, None]

    def keys_in(span: Span) -> np.ndarray:
        length = len(levels) + 1
        ids = counted_ids(span, length)
        joined = np.append(extends.take(ids) & span.of(words.attached, length), False)
        *_, (start, node) = walk(ids, joined, np.flatnonzero(opens.take(ids[: span.size])), levels)
        return step(ids, joined, start, node, length)[1]

    def count_of(runs: Int[np.ndarray, "run word"]) -> Int[np.ndarray, "run"]:
        node = runs[:, 0]
        for level, word in zip(levels, runs.T[1:], strict=False):
            node = level.find(edge_keys(node, word))
        return level_counts[runs.shape[1] - 1][node]

    spans, phrases = cut_spans(words.offsets), list[str]()
    for _ in range(1, LONGEST_PHRASE):
        keys, run_counts = frequent_keys(keys_in, spans, least)
        spellings = np.column_stack([spellings[keys >> 32], keys & (2**32 - 1)])
        levels.append(KeyTable(keys))
        level_counts.append(run_counts)
        proper = _well_formed(spellings, connector)
        scores = _scores(spellings[proper], run_counts[proper], counts.sum(), connector, count_of)
        good = scores >= threshold
        phrases[:0] = _strongest_first(words, spellings[proper][good], scores[good])
    return phrases


def _well_formed(runs: Int[np.ndarray, "run word"], connector: np.ndarray) -> np.ndarray:
    joins = connector[runs]
    stutters = (np.diff(np.sort(runs), axis=1) == 0).any(1)
    return ~(joins[:, -1] | (joins[:, 1:] & joins[:, :-1]).any(1) | stutters)


def _scores(
    runs: Int[np.ndarray, "run word"],
    run_counts: Int[np.ndarray, "run"],
    total: int,
    connector: np.ndarray,
    count_of: Callable[[np.ndarray], np.ndarray],
) -> Float[np.ndarray, "run"]:
    """Return each run's normalised PMI at its weakest cut. A connector at the cut is left out."""
    joins, length = connector[runs], runs.shape[1]
    chance, rarest_half = np.zeros(len(runs)), np.full(len(runs), np.inf)
    for cut in range(1, length):
        for skip in range(2 if cut + 1 < length else 1):
            cuttable = np.flatnonzero(~joins[:, cut - 1] & (joins[:, cut] == skip))
            halves = runs[cuttable, :cut], runs[cuttable, cut + skip :]
            sizes = [count_of(half).astype(np.float64) for half in halves]
            chance[cuttable] = np.maximum(chance[cuttable], sizes[0] * sizes[1])
            for half, size in zip(halves, sizes, strict=True):
                if half.shape[1] > 1:
                    rarest_half[cuttable] = np.minimum(rarest_half[cuttable], size)
    scores = np.log(run_counts * float(total) / chance) / np.log(total / run_counts)
    splits_half = np.isfinite(rarest_half) & (run_counts < _LEAST_SHARE_OF_HALF * rarest_half)
    return np.where(splits_half, -np.inf, scores)


def _strongest_first(words: Words, runs: np.ndarray, scores: np.ndarray) -> list[str]:
    space = pa.scalar(" ", pa.large_string())
    spelled = pc.binary_join_element_wise(*map(words.lexicon.arrow.take, runs.T), space)
    table = pa.table({"score": scores, "phrase": spelled})
    return table.sort_by([("score", "descending"), ("phrase", "ascending")])["phrase"].to_pylist()
