"""Split documents into words.

Each batch is split alone, with its own numbering of the words. The numberings are then merged, so
that a word's id is its place in the order of first use, whatever the batches were.
"""

import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Bool, Int

from topic_core.arrays.on_disk import Spool
from topic_core.arrays.rows import offsets_of, ranges
from topic_core.arrays.threads import in_parallel
from topic_core.text.words import scripts
from topic_core.text.words.batches import Piece, bounded_pieces, text_batches
from topic_core.text.words.lexicon import Lexicon, Words
from topic_core.text.words.word_pattern import spell_chunks

_MERGE_STRINGS = 1_000_000


class _Split(NamedTuple):
    strings: pa.Array
    ids: Int[np.ndarray, "position"]
    lengths: Int[np.ndarray, "document"]
    attached: Bool[np.ndarray, "position"]
    capital: Bool[np.ndarray, "position"]
    continues: bool


def split_words(texts: Iterable[str | None], lowercase: bool = True, segment: bool = True) -> Words:
    """Tokenise documents. Text without spaces is segmented only if the segmenter is installed."""
    return split_batches(text_batches(texts), lowercase, segment)


def split_batches(batches: Iterable[pa.Array], lowercase: bool, segment: bool) -> Words:
    """`split_words` for documents that are already in Arrow arrays."""
    split = functools.partial(
        _split, lowercase=lowercase, segment=segment and scripts.can_segment()
    )
    ids, attached, capital = Spool(np.int32), Spool(bool), Spool(bool)
    lengths = [np.zeros(1, np.int64)]
    strings = pa.array([], pa.large_string())

    def groups() -> Iterator[list[_Split]]:
        """Group the batches for merging.

        Each merge hashes all known strings again, so wait until at least as many more have come.
        """
        group: list[_Split] = []
        for part in in_parallel(split, (p for p in bounded_pieces(batches) if len(p.texts))):
            group.append(part)
            if sum(len(waiting.strings) for waiting in group) > max(len(strings), _MERGE_STRINGS):
                yield group
                group.clear()
        yield group

    for group in groups():
        merged = pa.concat_arrays([strings, *(part.strings for part in group)]).dictionary_encode()
        done, strings, numbers = len(strings), merged.dictionary, merged.indices.to_numpy()
        for part in group:
            ids.append(numbers[done:].take(part.ids))
            attached.append(part.attached)
            capital.append(part.capital)
            done += len(part.strings)
            if part.continues:
                lengths[-1] += part.lengths
            else:
                lengths.append(part.lengths)
    offsets = np.cumsum(np.concatenate(lengths))
    return Words(Lexicon(strings), ids.finish(), offsets, attached.finish(), capital.finish())


def _split(piece: Piece, lowercase: bool, segment: bool) -> _Split:
    chunked = pc.utf8_split_whitespace(scripts.put_spaces(piece.texts) if segment else piece.texts)
    distinct, offsets = chunked.values.dictionary_encode(), chunked.offsets.to_numpy()
    spelled = spell_chunks(distinct.dictionary, lowercase)
    chunks = distinct.indices.to_numpy().astype(np.intp)

    sizes = np.diff(spelled.starts).take(chunks)
    places = ranges(spelled.starts.take(chunks), sizes)
    before = offsets_of(sizes)
    follows_word = np.append(False, spelled.ends_in_word.take(chunks))
    follows_word[offsets] = False
    attached = np.zeros(len(places), bool)
    attached[before.take(np.flatnonzero(follows_word[:-1] & (sizes > 0)))] = True
    attached &= spelled.opens_chunk.take(places)

    skip = len(split_words([piece.overlap], lowercase, segment).ids) if piece.overlap else 0
    places, lengths = places[skip:], np.diff(before[offsets]) - skip
    ids, capital = spelled.ids.take(places), spelled.capital.take(places)
    return _Split(spelled.strings, ids, lengths, attached[skip:], capital, piece.continues)


def normalise_terms(
    terms: Iterable[str], lowercase: bool = True, segment: bool = True
) -> list[str]:
    """Spell terms as the vocabulary does: `New_York` and `New  York` become `new york`."""
    words = split_words(terms, lowercase, segment)
    split = pa.LargeListArray.from_arrays(words.offsets, words.lexicon.arrow.take(words.ids))
    return shown_terms(
        pc.binary_join(split, pa.scalar(" ", pa.large_string())), segment
    ).to_pylist()


def shown_terms(spaced: pa.Array, segment: bool) -> pa.Array:
    """Return terms without the spaces that segmenting put into them."""
    return scripts.drop_false_spaces(spaced) if segment else spaced


def spaced_terms(shown: Iterable[str], segment: bool) -> list[str]:
    """Undo `shown_terms`."""
    terms = pa.array(list(shown), pa.large_string())
    spaced = scripts.put_spaces(terms) if segment and scripts.can_segment() else terms
    return [" ".join(term.split()) for term in spaced.to_pylist()]
