"""The constants of the labelling model. docs/labelling.md says where each one enters."""

import dataclasses

from topic_core.settings import check_settings, setting


@dataclasses.dataclass(frozen=True, kw_only=True)
class ListSettings:
    """What a user may know of the list of names, and what is otherwise judged from the text."""

    complete: bool = setting(False, "Every text that says anything has one of the categories.")
    one_label: bool = setting(False, "A text has one category at most.")

    def __post_init__(self) -> None:
        check_settings(self)


@dataclasses.dataclass(frozen=True, kw_only=True)
class LabelSettings(ListSettings):
    """Settings of the labelling model."""

    meaning_weight: float = setting(0.4, "Weight of a text's own nearness to a name.", minimum=0)
    spread_weight: float = setting(1.0, "Weight of that nearness around it.", minimum=0)
    spread: float = setting(
        0.8, "Share of that nearness that comes from neighbours.", minimum=0, maximum=0.99
    )
    corpus_weight: float = setting(
        0.2, "Weight of the corpus's own vectors in nearness; the encoder's is 1.", minimum=0
    )
    name_word_weight: float = setting(0.2, "Weight of the name's words in nearness.", minimum=0)
    mention_weight: float = setting(
        2.0, "Weight of a mention, in a category that goes by meaning.", minimum=0
    )
    anchor_weight: float = setting(
        4.0, "Weight of a mention, in a category that goes by mentions.", minimum=0
    )
    anchor_threshold: float = setting(
        0.1, "Conflict between themes and mentions past which mentions lead.", minimum=1e-6
    )
    lone_miss: float = setting(
        0.5, "Share of its mentions that themes are taken to miss, for a lone name.", minimum=0
    )
    anchor_power: float = setting(
        3.0, "How much less a partial mention shapes such a category than a whole one.", minimum=0
    )
    clearly_near: float = setting(
        2.0, "Nearness past which a text stands in for the mentions that a name lacks.", minimum=0
    )
    related_cosine: float = setting(
        0.45, "Cosine from which a term is a partial mention.", minimum=0, maximum=0.99
    )
    mixture_weight: float = setting(0.6, "Weight of the mixture of vectors.", minimum=0)
    mixture_dimension: int = setting(96, "Principal components in that mixture.", minimum=1)
    corpus_share: float = setting(
        0.6, "Length of a text's corpus vector, beside its unit encoder vector.", minimum=0
    )
    word_weight: float = setting(4.0, "Weight of the categories' use of terms.", minimum=0)
    neighbours: int = setting(15, "Nearest texts to which each is joined.", minimum=1, maximum=100)
    neighbour_weight: float = setting(3.0, "Weight of the neighbours' labels.", minimum=0)
    smooth_agreement: float = setting(
        0.75, "Agreement among neighbours at which they have their full weight.", minimum=0.01
    )
    smooth_power: float = setting(
        3.0, "How fast their weight falls with less agreement, and rises with more.", minimum=0
    )
    size_weight: float = setting(0.5, "Weight of the log of a category's size.", minimum=0)
    first_sharpness: float = setting(2.5, "Factor on nearness in the first labels.", minimum=0)
    rounds: int = setting(8, "Rounds in each pass of the labelling model.", minimum=1)
    spelled_power: float = setting(
        12.0, "The higher, the more surely a name must be used for its lack to count.", minimum=1
    )
    classifier_penalty: float = setting(
        0.3, "Penalty on the final classifier's weights.", minimum=0
    )
    confidence_scale: float = setting(
        0.5, "Factor on its logits, as the labels that it learns are too sure.", minimum=0.01
    )
