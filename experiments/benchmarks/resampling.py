"""Make a corpus of any size from a real one, for measuring speed and memory.

A document is a stretch of the source with its words locally reordered. Pairs that the source
repeats stay together, so phrases survive while no document or long run is a copy. Once the source
has been used up, rare words give way to new spellings, as in a Pitman-Yor process: the vocabulary
then follows the source's Heaps' law, and a new word keeps the company of the word it stands for.
"""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Int

_BLOCK_WORDS = 500_000
_COLLOCATION_COUNT = 4  # a pair of words that the source has this often is never parted
_LONGEST_RUN = 8
_SHIFT = 16  # places by which a run of words may move


def write_resampled(
    source: Iterable[str], path: str | os.PathLike[str], words: int, documents: int, seed: int = 0
) -> None:
    """Write `documents` lines that hold `words` space-separated words in all."""
    if not 0 < documents <= words:
        raise ValueError(f"Cannot put {words} words in {documents} documents.")
    split = pc.utf8_split_whitespace(pa.array([s for t in source if (s := t.strip())], "string"))
    encoded, offsets = split.values.dictionary_encode(), split.offsets.to_numpy().astype(np.int64)
    spellings, text = encoded.dictionary, encoded.indices.to_numpy()
    cut = pc.extract_regex(spellings, r"^(?P<head>\PL*(?P<word>.*?))(?P<tail>(?:'s)?[^\pL\pM]*)$")
    word = pc.utf8_lower(cut.field("word")).dictionary_encode().indices.to_numpy()[text]
    growth = heaps_exponent(word)
    novelty = (growth / np.bincount(word))[word].astype(np.float32)
    opens_run = _opens_run(word)

    random = np.random.default_rng(seed)
    passes = [random.permutation(len(offsets) - 1) for _ in range(documents // len(split) + 1)]
    models = np.concatenate(passes)[:documents]
    sizes = np.cumsum(np.diff(offsets)[models])
    ends = np.floor(sizes / sizes[-1] * (words - documents)).astype(np.int64)
    bounds = np.append(0, ends + np.arange(1, documents + 1))

    step = max(documents * _BLOCK_WORDS // words, 1)
    with Path(path).open("wb") as file:
        for first in range(0, documents, step):
            local = bounds[first : first + step + 1] - bounds[first]
            owner = np.repeat(np.arange(len(local) - 1), np.diff(local))
            places = ((offsets[models[first : first + step]] - local[:-1])[owner]) + np.arange(
                local[-1]
            )
            places %= len(text)
            places = places[_reordering(opens_run[places], local, owner, random)]

            ids = text[places]
            unread = max(len(text) - bounds[first], 0)
            new = np.flatnonzero(random.random(len(ids), np.float32) < novelty[places])
            new = new[new >= unread]
            old, endings = cut.take(ids[new]), _endings(len(new), growth, random)
            coined = pc.binary_join_element_wise(old.field("head"), endings, old.field("tail"), "")
            ids[new] = len(spellings) + np.arange(len(new))
            written = pa.concat_arrays([spellings, coined]).take(ids)
            lines = pc.binary_join(pa.ListArray.from_arrays(local, written), " ")
            file.write("\n".join([*lines.to_pylist(), ""]).encode())


def heaps_exponent(words: Int[np.ndarray, "position"]) -> float:
    """Return β in V = K·n^β, from the distinct words in a quarter of the text and in all of it."""
    quarter, whole = (
        len(np.unique(sample_words)) for sample_words in (words[: len(words) // 4], words)
    )
    return float(np.clip(np.log(whole / max(quarter, 1)) / np.log(4), 0.05, 0.9))


def _opens_run(word: np.ndarray) -> np.ndarray:
    pairs = pa.array(word[:-1].astype(np.int64) << 32 | word[1:]).dictionary_encode()
    index = pairs.indices.to_numpy()
    return np.append(True, np.bincount(index)[index] < _COLLOCATION_COUNT)


def _reordering(
    opens: np.ndarray, bounds: np.ndarray, owner: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Return an order of the words in which each run has moved a little within its document."""
    opens[bounds[:-1]] = opens[random.integers(_LONGEST_RUN) :: _LONGEST_RUN] = True
    starts = np.flatnonzero(opens)
    order = np.argsort(starts + _SHIFT * (owner[starts] + random.random(len(starts))))
    sizes = np.diff(starts, append=len(opens))[order]
    return np.repeat(starts[order] - np.cumsum(sizes) + sizes, sizes) + np.arange(len(opens))


def _endings(count: int, growth: float, random: np.random.Generator) -> pa.Array:
    """Draw endings whose frequencies fall as rank^(-1/β), which is what gives Heaps' law."""
    ranks = np.minimum(random.pareto(1 / growth - 1, count), 26**4 - 1).astype(np.int64)
    letters = np.full((count, 5), ord("q"), np.uint8)
    letters[:, 1:] = ranks[:, None] // 26 ** np.arange(4) % 26 + ord("a")
    return pc.utf8_rtrim(pa.array(letters.view("S5").ravel()).cast("string"), "a")
