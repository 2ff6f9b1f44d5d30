"""Where a corpus mentions each category."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pyarrow.compute as pc
from jaxtyping import Int

from topic_core.categories.forms import is_prefix, number_forms, occurring_forms
from topic_core.categories.names import Category
from topic_core.text.building import with_terms
from topic_core.text.corpus import Corpus
from topic_core.text.vocabulary import Vocabulary
from topic_core.text.words.languages import stem
from topic_core.text.words.splitting import spaced_terms
from topic_core.text.words.word_pattern import flags

# Texts use these without ever spelling them out.
_USUAL_INITIALS = {
    "european union": ("e.u.", "eu"),
    "united kingdom": ("u.k.", "uk"),
    "united nations": ("u.n.",),
    "united states": ("u.s.", "u.s.a.", "usa"),
}
# Any other initials count as a mention only if they occur together with the full name: in this
# share of the rarer one's documents, and this many times as often as by chance.
_SHARED_DOCUMENTS, _OVER_CHANCE = 0.2, 2
_PART_TOKENS = 2**21

_Ids = Int[np.ndarray, "term"]


@dataclasses.dataclass(frozen=True)
class Mentions:
    """How a corpus mentions one category. Any of the arrays may be empty."""

    seeds: _Ids  # the name and the extra seeds, or else the commonest form of each
    terms: _Ids  # seeds, their other forms, and phrases that hold any
    counts: dict[str, int]  # occurrences of the name and of each seed, as typed
    name_words: tuple[_Ids, ...]  # for each content word of the name, the terms with the same stem
    described_words: tuple[_Ids, ...]  # the same for the description and the seeds


def with_forms(corpus: Corpus, categories: Sequence[Category]) -> Corpus:
    """Return the corpus in which each form of the names and seeds is a term, however rare."""
    return with_terms(corpus, occurring_forms(corpus, categories)) if categories else corpus


def find_mentions(corpus: Corpus, categories: Sequence[Category]) -> list[Mentions]:
    """Locate each category's name and seeds in a corpus that went through `with_forms`.

    A phrase counts for the longest seed inside it, so `south america` is no mention of `america`
    when both are names.
    """
    vocabulary = corpus.vocabulary
    spelled = [vocabulary.spell(category.terms) for category in categories]
    taken = {term for terms in spelled for term in terms}
    forms = {
        typed: _forms(corpus, term, is_prefix(typed), taken)
        for category, terms in zip(categories, spelled, strict=True)
        for typed, term in zip(category.terms, terms, strict=True)
    }
    holding = {typed: _holders(vocabulary, ids) for typed, ids in forms.items()}
    claims = np.zeros((len(categories), len(vocabulary)), np.int16)
    for claim, category, terms in zip(claims, categories, spelled, strict=True):
        for typed, term in zip(category.terms, terms, strict=True):
            claim[holding[typed]] = np.maximum(claim[holding[typed]], len(term.split(" ")))
    longest = (claims == claims.max(0)) & (claims > 0)
    owned = longest & (longest.sum(0) == 1)
    by_stem = _words_by_stem(vocabulary)

    mentions = []
    for category, key in zip(categories, owned, strict=True):
        seeds = np.array([*dict.fromkeys(forms[t][0] for t in category.terms if forms[t])], int)
        key[seeds] = True
        counts = {t: int((vocabulary.counts * key)[holding[t]].sum()) for t in category.terms}
        words = (
            _stem_groups(vocabulary, by_stem, texts)
            for texts in ([category.name], [category.description, *category.seeds])
        )
        mentions.append(Mentions(seeds, np.flatnonzero(key), counts, *words))
    return mentions


def _forms(corpus: Corpus, term: str, prefix: bool, taken: set[str]) -> list[int]:
    """Return the ids of a term and then of its other forms, but for those that are `taken`."""
    vocabulary, index = corpus.vocabulary, corpus.vocabulary.index
    others = number_forms(term) | set(_USUAL_INITIALS.get(term, ()))
    if prefix:
        longer = np.flatnonzero(flags(pc.starts_with(vocabulary.spaced, term)))
        others.update(vocabulary.terms[other] for other in longer)
    known = (index[form] for form in others - taken if form in index)
    ids = [index[term]] if term in index else []
    ids += sorted(other for other in known if not vocabulary.is_stop[other])
    letters = [word[0] for word in term.split(" ") if word != "of"]
    initials = {"".join(letters), ".".join(letters) + "."} if len(letters) > 1 else set()
    for short in sorted(index[form] for form in initials - others - taken if form in index):
        if ids and not vocabulary.is_stop[short] and _go_together(corpus, ids, [short]):
            ids.append(short)
    return ids


def _holders(vocabulary: Vocabulary, ids: Sequence[int]) -> _Ids:
    return np.unique(vocabulary.contains[:, np.array(ids, int)].nonzero()[0])


def _go_together(corpus: Corpus, first: Sequence[int], second: Sequence[int]) -> bool:
    """Tell whether two sets of terms share documents, as a name and its initials do."""
    marks = np.zeros((len(corpus.vocabulary), 2), bool)
    for column, ids in enumerate((first, second)):
        marks[_holders(corpus.vocabulary, ids), column] = True
    both = with_first = with_second = 0
    for part in corpus.parts(_PART_TOKENS):
        places = (np.flatnonzero(marked[part.tokens]) for marked in marks.T)
        ones, twos = (set(np.searchsorted(part.offsets, at, "right").tolist()) for at in places)
        with_first, with_second = with_first + len(ones), with_second + len(twos)
        both += len(ones & twos)
    by_chance = with_first * with_second / len(corpus)
    return both >= max(
        2, _SHARED_DOCUMENTS * min(with_first, with_second), _OVER_CHANCE * by_chance
    )


def _words_by_stem(vocabulary: Vocabulary) -> dict[str, list[int]]:
    words: dict[str, list[int]] = {}
    for term, stems in enumerate(vocabulary.stems):
        if len(stems) == 1 and not vocabulary.is_stop[term]:
            words.setdefault(stems[0], []).append(term)
    return words


def keyword_terms(vocabulary: Vocabulary, names: Iterable[Sequence[str]]) -> list[_Ids]:
    """Return the terms that a plain search for the words of each name and its seeds would find."""
    by_stem = _words_by_stem(vocabulary)
    groups = (_stem_groups(vocabulary, by_stem, texts) for texts in names)
    return [_holders(vocabulary, [term for word in words for term in word]) for words in groups]


def _stem_groups(
    vocabulary: Vocabulary, by_stem: Mapping[str, list[int]], texts: Sequence[str]
) -> tuple[_Ids, ...]:
    """Return, for each content word of the texts, the corpus's words of its stem."""
    spaced = " ".join(spaced_terms(vocabulary.spell(texts), vocabulary.settings.segment))
    stems = stem(spaced.lower().replace("-", " ").split(), vocabulary.languages[0])
    return tuple(np.array(by_stem[key]) for key in dict.fromkeys(stems) if key in by_stem)
