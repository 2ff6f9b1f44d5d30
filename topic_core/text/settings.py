"""How text becomes terms."""

import dataclasses

from topic_core.errors import InputError
from topic_core.settings import check_settings, setting

_WITHOUT_LIST = ("km", "lo", "my", "ne", "sr", "ta", "yi")  # languages with no stop-word list


@dataclasses.dataclass(frozen=True)
class TextSettings:
    """Settings of the tokeniser, the phrase miner and the vocabulary cut."""

    lowercase: bool = setting(True, "Fold letter case.")
    min_count: int = setting(5, "Drop terms that occur fewer times than this.", minimum=1)
    min_documents: int = setting(
        1, "Drop terms that are in fewer documents than this; 0 leaves it to the model.", minimum=0
    )
    phrases: bool = setting(True, "Mine phrases such as 'new york' and treat them as terms.")
    phrase_threshold: float = setting(
        0.45, "Normalised PMI that a phrase's parts must reach.", minimum=0, maximum=1
    )
    phrase_min_documents: int = setting(5, "Documents that a phrase must occur in.", minimum=1)
    extra_stop_words: tuple[str, ...] = setting(
        (), "Words that must not be topic terms, beside the language's function words."
    )
    language: str = setting(
        "auto", "Languages for stop words and stems, as in 'de' or 'fr,nl'; 'auto' finds them."
    )
    segment: bool = setting(True, "Find the words of Chinese, Japanese, Thai, Lao and Khmer.")
    skip_copies: bool = setting(True, "Learn nothing from a document that copies an earlier one.")
    skip_boilerplate: bool = setting(
        True, "Leave out long runs of words, such as footers, that many documents share."
    )

    def __post_init__(self) -> None:
        check_settings(self)
        extra = self.extra_stop_words
        words = extra.split(",") if isinstance(extra, str) else extra
        object.__setattr__(self, "extra_stop_words", tuple(words))
        if self.language != "auto":
            _check_languages(self.language, self.language_codes)

    @property
    def language_codes(self) -> tuple[str, ...]:
        """The languages that were named: none for `auto`."""
        named = "" if self.language == "auto" else self.language
        return tuple(dict.fromkeys(named.lower().replace(",", " ").split()))


def _check_languages(typed: str, codes: tuple[str, ...]) -> None:
    import stopwordsiso

    known = sorted({*stopwordsiso.langs(), *_WITHOUT_LIST})
    if not codes or not set(codes) <= set(known):
        raise InputError(f"language must be auto or some of {', '.join(known)}, not {typed!r}.")
