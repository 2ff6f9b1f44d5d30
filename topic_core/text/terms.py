"""Choose a corpus's phrases and terms. A symbol is a word or a phrase, before the frequency cut."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Bool, Int

from topic_core import limits
from topic_core.arrays.counting import count_distinct, count_documents, count_items
from topic_core.arrays.on_disk import SpooledArrays
from topic_core.arrays.spans import Span, cut_spans
from topic_core.arrays.threads import in_parallel
from topic_core.text.phrases.joining import join, write_tokens
from topic_core.text.phrases.matching import Matches, PhraseFinder, without_overlaps
from topic_core.text.phrases.mining import mine_phrases
from topic_core.text.repeats.boilerplate import MaskedWords
from topic_core.text.settings import TextSettings
from topic_core.text.vocabulary import Vocabulary
from topic_core.text.words.languages import Language, find_language
from topic_core.text.words.splitting import shown_terms
from topic_core.text.words.stop_words import is_listed, mark_stop_words
from topic_core.text.words.word_pattern import flags


def choose_terms(
    text: MaskedWords, settings: TextSettings, keep: Sequence[str], boilerplate: tuple[str, ...]
) -> tuple[Int[np.ndarray, "token"], Int[np.ndarray, "document+1"], Vocabulary]:
    """Return the tokens, offsets and vocabulary. `keep` has a space between any two words."""
    words = text.words
    language = find_language(words, text.repetition.copies, settings, keep)
    typed = sorted({term for term in keep if " " in term}, key=lambda t: (-t.count(" "), t))
    mined = _mine(text, settings, language) if settings.phrases else []
    phrases = list(dict.fromkeys(typed + mined))
    finder = PhraseFinder(words, phrases, keep)
    worthwhile, matches_in = _choose_phrases(text, finder, len(typed), settings)

    spaced = pa.array(phrases, pa.large_string())
    symbols, phrase_ids = _symbols(words.lexicon.arrow, shown_terms(spaced, settings.segment))

    def symbols_in(span: Span) -> np.ndarray:
        ids = text.ids_outside_boilerplate(span)
        join(ids, matches_in(span), phrase_ids)
        return ids

    def counted_in(span: Span) -> tuple[np.ndarray, Matches]:
        ids = text.ids_outside_boilerplate(span)
        matches = join(ids, matches_in(span), phrase_ids)
        ids[text.repetition.in_copies(span)] = -1
        return ids, matches

    counts, leading = _count_symbols(text, finder.spans, counted_in, len(symbols))
    kept = counts >= settings.min_count
    if settings.min_documents > 1:
        spread = count_documents(lambda s: _placed(s, counted_in(s)[0]), finder.spans, len(symbols))
        kept &= spread >= settings.min_documents
    spellings = pa.concat_arrays([words.lexicon.arrow, spaced])
    symbol_of = np.append(np.arange(len(words.lexicon)), phrase_ids)
    kept[_occurring(keep, spellings, symbol_of, counts)] = True
    order = np.flatnonzero(kept)
    limits.VOCABULARY.check(len(order), "The corpus")
    table = pa.table({"count": counts[order], "term": symbols.take(order), "symbol": order})
    table = table.sort_by([("count", "descending"), ("term", "ascending")])
    order, terms = table["symbol"].to_numpy(), table["term"].combine_chunks()
    vocabulary = Vocabulary(
        terms=tuple(terms.to_pylist()),
        counts=counts[order],
        is_stop=mark_stop_words(terms, language.stop_words),
        leads_name=np.round(leading[order] / np.maximum(counts[order], 1), 2),
        phrases=tuple(itertools.compress(phrases, worthwhile)),
        kept=tuple(dict.fromkeys(keep)),
        settings=settings,
        languages=language.codes,
        boilerplate=boilerplate,
    )
    term_ids = np.full(len(symbols), -1)
    term_ids[order] = np.arange(len(order))
    return *write_tokens(symbols_in, finder.spans, term_ids, len(words.offsets) - 1), vocabulary


def _mine(text: MaskedWords, settings: TextSettings, language: Language) -> list[str]:
    words, least = text.words, settings.phrase_min_documents
    counts = count_items(text.counted_ids, cut_spans(words.offsets), len(words.lexicon) + 1)[:-1]
    common = np.flatnonzero(counts >= least)
    spelled = words.lexicon.arrow.take(common)
    content, connector = np.zeros((2, len(counts)), bool)
    connector[common] = is_listed(spelled, language.connectors)
    joined = flags(pc.match_substring(spelled, " "))
    content[common] = ~(mark_stop_words(spelled, language.stop_words) | joined | connector[common])
    return mine_phrases(
        words, text.counted_ids, counts, content, connector, settings.phrase_threshold, least
    )


def _choose_phrases(
    text: MaskedWords, finder: PhraseFinder, typed: int, settings: TextSettings
) -> tuple[Bool[np.ndarray, "phrase"], Callable[[Span], Matches]]:
    """Return which phrases to join, beside the first `typed`, and a way to get their matches."""
    spans, size = finder.spans, len(finder.lengths)
    number = {span.start: index for index, span in enumerate(spans)}
    is_typed, chosen = np.arange(size) < typed, np.ones(size, bool)

    def find(span: Span) -> np.ndarray:
        matches = finder.find(span, text.ids_outside_boilerplate(span))
        return np.append(matches.start, matches.phrase)

    def matches_in(span: Span) -> Matches:
        start, phrase = spooled[number[span.start]].astype(np.int64).reshape(2, -1)
        return Matches(start, finder.lengths[phrase], phrase).where(chosen[phrase])

    def counted(span: Span) -> Matches:
        matches, counts = matches_in(span), np.ones(span.size, bool)
        counts[text.repetition.in_copies(span)] = False
        return matches.where(counts[matches.start])

    def holders(span: Span) -> tuple[np.ndarray, np.ndarray]:
        matches = counted(span)
        return matches.phrase, span.document_at(matches.start)

    spooled = SpooledArrays(in_parallel(find, spans), np.int32)
    chosen = is_typed | (count_documents(holders, spans, size) >= settings.phrase_min_documents)
    # Drop phrases that seldom win against overlapping ones. Such a phrase would be joined and then
    # fall under the frequency cut, and its words would be lost with it.
    wins = count_items(lambda span: without_overlaps(counted(span)).phrase, spans, size)
    least = max(settings.min_count, settings.min_documents, settings.phrase_min_documents)
    chosen = is_typed | (wins >= least)
    return chosen, matches_in


def _symbols(words: pa.Array, phrases: pa.Array) -> tuple[pa.Array, Int[np.ndarray, "phrase"]]:
    """Return the symbols (the words, then the phrases), and each phrase's symbol id.

    A phrase that is also a single word of the text, as `new_york` is, gets that word's id.
    """
    distinct = phrases.dictionary_encode()
    ids = len(words) + np.arange(len(distinct.dictionary))
    same = pc.index_in(words, value_set=distinct.dictionary).fill_null(-1).to_numpy()
    ids[same[same >= 0]] = np.flatnonzero(same >= 0)
    return pa.concat_arrays([words, distinct.dictionary]), ids[distinct.indices.to_numpy()]


def _count_symbols(
    text: MaskedWords,
    spans: Sequence[Span],
    counted_in: Callable[[Span], tuple[np.ndarray, Matches]],
    size: int,
) -> tuple[Int[np.ndarray, "symbol"], Int[np.ndarray, "symbol"]]:
    """Return each symbol's count, and how often it opens a run of capitalised words."""

    def marked(span: Span) -> np.ndarray:
        ids, matches = counted_in(span)
        capital = span.of(text.words.capital, 1)
        follows = np.append((capital & span.of(text.words.attached, 1))[1:], False)
        leads = (capital & follows)[: span.size]
        leads[matches.start] = leads[matches.start + matches.length - 1]
        return 2 * ids + leads

    counts = count_items(marked, spans, 2 * size + 2)[:-2].reshape(-1, 2)
    return counts.sum(1), counts[:, 1]


def _placed(span: Span, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    places = np.flatnonzero(ids >= 0)
    return ids[places], span.document_at(places)


def _occurring(
    terms: Sequence[str], spellings: pa.Array, symbol: np.ndarray, counts: np.ndarray
) -> list[int]:
    """Return the symbols of the terms that occur, and of the longer terms that hold them."""
    if not terms:
        return []
    longer = np.flatnonzero(flags(pc.match_substring(spellings, " ")) & (counts[symbol] > 0))
    split = pc.split_pattern(spellings.take(longer), " ")
    openers: dict[str, list[str]] = {}
    for term in terms:
        openers.setdefault(term.partition(" ")[0], []).append(term)
    hits = pc.is_in(split.values, pa.array(list(openers), pa.large_string()))
    holders, inside = [], set()
    for index in longer[count_distinct(pc.list_parent_indices(split).filter(hits))[0]].tolist():
        spelling = spellings[index].as_py()
        held = {
            t
            for w in spelling.split(" ")
            for t in openers.get(w, ())
            if f" {t} " in f" {spelling} "
        }
        inside |= held
        holders += [index] if held else []
    named = np.flatnonzero(flags(pc.is_in(spellings, pa.array(terms, pa.large_string()))))
    occurring = [i for i in named.tolist() if counts[symbol[i]] or spellings[i].as_py() in inside]
    return symbol[occurring + holders].tolist()
