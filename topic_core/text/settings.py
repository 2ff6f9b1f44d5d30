"""How text becomes terms."""

import dataclasses

from topic_core.settings import check_settings, setting


@dataclasses.dataclass(frozen=True)
class TextSettings:
    """Settings of the tokeniser, the phrase miner and the vocabulary cut."""

    lowercase: bool = setting(True, "Fold letter case.")
    min_count: int = setting(5, "Drop terms that occur fewer times than this.", minimum=1)
    min_documents: int = setting(1, "Drop terms that are in fewer documents than this.", minimum=1)
    phrases: bool = setting(True, "Mine phrases such as 'new york' and treat them as terms.")
    phrase_threshold: float = setting(
        0.45, "Normalised PMI that a phrase's parts must reach.", minimum=0, maximum=1
    )
    phrase_min_documents: int = setting(5, "Documents that a phrase must occur in.", minimum=1)
    extra_stop_words: tuple[str, ...] = setting(
        (), "Words that must not be topic terms, beside the English function words."
    )

    def __post_init__(self) -> None:
        check_settings(self)
        extra = self.extra_stop_words
        words = extra.split(",") if isinstance(extra, str) else extra
        object.__setattr__(self, "extra_stop_words", tuple(words))
