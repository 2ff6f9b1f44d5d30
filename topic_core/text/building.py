"""The two stages from texts to tokens, which a large corpus takes from the cache if it can.

Words depend only on the text and its spelling, so other category names or cuts reuse them.
"""

import dataclasses
import importlib.metadata
import itertools
import unicodedata
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from jaxtyping import Int

from topic_core.arrays.threads import in_parallel
from topic_core.fingerprint import fingerprint
from topic_core.text.cache import Entry, cache_folder, load_entry, save_entry
from topic_core.text.phrases.joining import Text
from topic_core.text.repeats.boilerplate import (
    Repetition,
    find_copies,
    find_repetition,
    mine_boilerplate,
)
from topic_core.text.settings import TextSettings
from topic_core.text.terms import assemble
from topic_core.text.vocabulary import Vocabulary
from topic_core.text.words import scripts
from topic_core.text.words.batches import text_batches
from topic_core.text.words.splitting import WORD_ARRAYS, Words, split_batches

_CACHED_BYTES = 2**25  # less text than this takes about a second to prepare


class Tokens(NamedTuple):
    tokens: Int[np.ndarray, "token"]
    offsets: Int[np.ndarray, "document+1"]
    vocabulary: Vocabulary
    repetition: Repetition


def words_of(texts: Iterable[str | None], settings: TextSettings) -> Words:
    """Split texts into words. Those that can be read only once are never cached."""
    spelling, folder = (settings.lowercase, settings.segment), cache_folder()
    batches = text_batches(texts)
    head, is_large = _first_batches(batches)
    batches = itertools.chain(head, batches)
    if not (folder and is_large and isinstance(texts, Sized) and hasattr(texts, "__getitem__")):
        return split_batches(batches, *spelling)
    key = fingerprint(*in_parallel(_batch_key, batches), spelling, _library_versions())
    if entry := load_entry(folder, key):
        ids, offsets, attached, capital = (entry.arrays[name] for name in WORD_ARRAYS)
        return Words(entry.details, ids, np.array(offsets), attached, capital, cache_key=key)
    words = split_batches(text_batches(texts), *spelling)
    save_entry(folder, key, Entry({n: getattr(words, n) for n in WORD_ARRAYS}, words.strings))
    return dataclasses.replace(words, cache_key=key)


def tokens_of(words: Words, settings: TextSettings, keep: Sequence[str]) -> Tokens:
    """Find the repeated text, the phrases and the terms."""
    folder = cache_folder() if words.cache_key else None
    key = fingerprint(words.cache_key, settings, list(keep)) if folder else ""
    if folder and (entry := load_entry(folder, key)):
        arrays = dict(entry.arrays)
        tokens, offsets = arrays.pop("tokens"), np.array(arrays.pop("offsets"))
        repetition = Repetition(**{name: np.array(array) for name, array in arrays.items()})
        return Tokens(tokens, offsets, Vocabulary.from_json(entry.details), repetition)
    copies = copies_in(words, settings)
    boilerplate = mine_boilerplate(words, copies) if settings.skip_boilerplate else ()
    repetition = find_repetition(words, copies, boilerplate)
    made = Tokens(*assemble(Text(words, repetition), settings, keep, boilerplate), repetition)
    if folder:
        arrays = {"tokens": made.tokens, "offsets": made.offsets} | vars(repetition)
        save_entry(folder, key, Entry(arrays, made.vocabulary.to_json()))
    return made


def copies_in(words: Words, settings: TextSettings) -> np.ndarray:
    return find_copies(words) if settings.skip_copies else np.zeros(len(words.offsets) - 1, bool)


def _first_batches(batches: Iterator[pa.Array]) -> tuple[Iterator[pa.Array], bool]:
    """Read until it is clear whether the text is large."""
    head, size = [], 0
    for batch in batches:
        head.append(batch)
        if (size := size + batch.nbytes) > _CACHED_BYTES:
            break
    return iter(head), size > _CACHED_BYTES


def _batch_key(batch: pa.Array) -> str:
    _, offsets, data = batch.buffers()
    bounds = np.frombuffer(offsets, np.int64)[batch.offset :][: len(batch) + 1]
    return fingerprint(
        np.diff(bounds), np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]
    )


def _library_versions() -> list[str]:
    names = ["pyarrow", "regex", "stopwordsiso", *(["icu4py"] if scripts.can_segment() else [])]
    return [unicodedata.unidata_version, *map(importlib.metadata.version, names)]
