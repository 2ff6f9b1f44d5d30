"""The spellings that count as a use of a name or seed."""

import re
from collections.abc import Iterable, Sequence

from topic_core.categories.names import Category
from topic_core.text.corpus import Corpus
from topic_core.text.words.splitting import spaced_terms

_IRREGULAR = {
    "child": "children",
    "criterion": "criteria",
    "foot": "feet",
    "goose": "geese",
    "mouse": "mice",
    "person": "people",
    "tooth": "teeth",
}
# Two-letter words get a plural only if listed here. Most would pair wrongly, as "ga" with "gas".
_IRREGULAR |= {word: f"{word}s" for word in ("ad", "cd", "ev", "id", "pc", "tv")}
_IRREGULAR |= {plural: singular for singular, plural in _IRREGULAR.items()}
# These look like plurals, but are seldom the plural of what is left without the s.
_OTHER_WORDS = frozenset(
    "aids arms customs futures glasses goods humanities mars means news odds premises "  # noqa: SIM905
    "quarters securities windows".split()
)
# Each ending, and what may replace it to turn a singular into a plural or the reverse.
_ENDINGS = (
    ("ies", ("y", "ie")),
    ("sis", ("ses",)),
    ("ses", ("s", "se", "sis")),
    ("ives", ("ife", "ive")),
    ("(?<=[al])ves", ("f", "ve")),
    ("(?<=[xzho])es", ("", "e")),
    ("(?<=ss)|(?<=us)|(?<=as)|(?<=[xz])|(?<=[cs]h)", ("es",)),
    ("(?<!s)s", ("",)),
    ("(?<![aeiou])y", ("ies",)),
    ("ife", ("ives",)),
    ("(?<=[al])f", ("ves",)),
    ("(?<=o)", ("es",)),
    ("man", ("men",)),
    ("men", ("man",)),
    ("(?<!s)", ("s",)),
)


def number_forms(term: str) -> set[str]:
    """Return the possible plurals of a singular English noun or phrase, and the reverse.

    Some are not real words, which does no harm. A phrase inflects its last word, or the one before
    "of".
    """
    words = term.split(" ")
    at = words.index("of", 1) - 1 if "of" in words[1:] else len(words) - 1
    forms = _other_number(words[at])
    if len(words) == 1:  # "hearing aids" is a plural, and "aids" is not
        forms = {form for form in forms if _OTHER_WORDS.isdisjoint((form, term))}
    return {" ".join([*words[:at], form, *words[at + 1 :]]) for form in forms}


def _other_number(word: str) -> set[str]:
    if word in _IRREGULAR:
        return {_IRREGULAR[word]}
    if len(word) < 3 or not (word.isascii() and word[-1].isalpha()):
        return set()
    forms = {
        word[: match.start()] + other
        for ending, others in _ENDINGS
        if (match := re.search(f"(?:{ending})$", word))
        for other in others
    }
    return {form for form in forms if len(form) > 2}


def is_prefix(typed: str) -> bool:
    """Tell whether a term stands for all that begin so, as `farm*` does."""
    return typed.rstrip().endswith("*")


def terms_to_keep(categories: Iterable[Category]) -> list[str]:
    """Return the names and seeds, singular and plural, for `build_corpus` to keep however rare."""
    typed = [term for category in categories for term in category.terms]
    spaced = (" ".join(term.replace("_", " ").split()) for term in typed)
    return typed + sorted({form for term in spaced for form in _typed_forms(term)})


def _typed_forms(term: str) -> set[str]:
    forms = number_forms(term.lower())
    return forms | {form for form in number_forms(term) if form.lower() in forms}


def occurring_forms(corpus: Corpus, categories: Sequence[Category]) -> list[str]:
    """Return those of `terms_to_keep`, and of the prefixes' completions, whose words occur."""
    vocabulary, strings = corpus.vocabulary, corpus.words.lexicon.strings
    wanted = vocabulary.spell(terms_to_keep(categories))
    for prefix in vocabulary.spell(t for c in categories for t in c.terms if is_prefix(t)):
        before, space, start = prefix.rpartition(" ")
        wanted += [before + space + word for word in strings if word.startswith(start)]
    spaced = spaced_terms(wanted, vocabulary.settings.segment)
    needed = {word for term in spaced for word in term.split()}
    absent = needed.difference(strings).difference(*(s.split() for s in strings if " " in s))
    return [
        term
        for term, spaced_term in zip(wanted, spaced, strict=True)
        if absent.isdisjoint(spaced_term.split())
    ]
