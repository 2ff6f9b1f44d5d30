"""What to say of a name or seed that the corpus does not use."""

from collections.abc import Sequence

from topic_core.categories.forms import is_prefix, number_forms
from topic_core.categories.mentions import Mentions
from topic_core.categories.names import Category
from topic_core.errors import InputError
from topic_core.text.corpus import Corpus
from topic_core.text.vocabulary import Vocabulary

# A word counts as a typing error if its frequency in the language is under `_RAREST_WORD`, and a
# similar term's is `_RARER_BY` times as high. Frequency lists do hold errors such as "goverment".
_RAREST_WORD, _RARER_BY = 1e-6, 100
_SHORTEST_SLIP, _SHORTEST_DOUBLE_SLIP = 5, 10  # letters


def refuse_slips(corpus: Corpus, categories: Sequence[Category]) -> None:
    """Refuse a name with a likely typing error, unless it has seeds or a description."""
    vocabulary, problems = corpus.vocabulary, []
    for category in categories:
        if category.seeds or category.description or is_prefix(category.name):
            continue
        for word in vocabulary.spell([category.name])[0].split(" "):
            if meant := _meant(corpus, word):
                problems.append(
                    f"{category.name!r} does not occur in the corpus, and {word!r} looks like a "
                    f"typing error. Nearest terms: {', '.join(meant)}."
                )
    if problems:
        raise InputError(
            "\n".join(problems) + "\nCorrect it, or keep it as typed with --nocheck_spelling "
            "(check_spelling=False in Python)."
        )


def _meant(corpus: Corpus, word: str) -> list[str]:
    """Return the corpus's terms of which this word is probably a misspelling."""
    vocabulary = corpus.vocabulary
    spellings = {word, *number_forms(word)}
    if len(word) < _SHORTEST_SLIP or not word.isalpha() or word in vocabulary.index:
        return []
    if not spellings.isdisjoint(corpus.words.lexicon.strings):
        return []

    from rapidfuzz import distance, process

    edits = 1 + (len(word) >= _SHORTEST_DOUBLE_SLIP)
    near = process.extract(word, vocabulary.terms, scorer=distance.OSA.distance, score_cutoff=edits)
    if not near:
        return []

    import wordfreq

    if vocabulary.languages[0] not in wordfreq.available_languages():
        return []
    usage = wordfreq.get_frequency_dict(vocabulary.languages[0])
    frequency = usage.get(word.casefold(), 0)
    likelier = [term for term, *_ in near if usage.get(term.casefold(), 0) >= _RARER_BY * frequency]
    return likelier if frequency < _RAREST_WORD else []


def absent_notes(vocabulary: Vocabulary, mentions: Mentions) -> list[str]:
    """Return a sentence for each extra seed that does not occur."""
    seeds = list(mentions.counts.items())[1:]
    return [_does_not_occur(vocabulary, seed) for seed, count in seeds if not count]


def refuse_absent(vocabulary: Vocabulary, mentions: Sequence[Mentions]) -> None:
    """Refuse a seed that does not occur, and a name that does not occur and has no seeds.

    That is for a method which knows nothing of a category but its mentions.
    """
    required = (list(mention.counts.items())[1:] or mention.counts.items() for mention in mentions)
    absent = [
        typed
        for counts in required
        for typed, count in counts
        if not count and vocabulary.spell([typed])[0] not in vocabulary.index
    ]
    if absent:
        raise InputError(
            "\n".join(_does_not_occur(vocabulary, typed) for typed in absent)
            + "\nUse a term that does, or keep a name as a label by giving it seeds that occur, "
            "as in 'name: seed | other seed'."
        )


def _does_not_occur(vocabulary: Vocabulary, typed: str) -> str:
    nearest = ", ".join(nearest_spellings(vocabulary, *vocabulary.spell([typed])))
    return f"{typed!r} does not occur in the corpus." + f" Nearest terms: {nearest}." * bool(
        nearest
    )


def nearest_spellings(vocabulary: Vocabulary, term: str) -> list[str]:
    """Return the terms spelled most like `term`, then those of its words that are terms."""
    from rapidfuzz import fuzz, process

    terms = [t for t, stop in zip(vocabulary.terms, vocabulary.is_stop, strict=True) if not stop]
    alike = process.extract(term, terms, scorer=fuzz.ratio, limit=5, score_cutoff=60)
    parts = [word for word in term.split(" ") if word in terms]
    return list(dict.fromkeys([match for match, *_ in alike] + parts))
