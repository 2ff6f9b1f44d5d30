"""WeSTClass's settings."""

import dataclasses

from topic_core import check_settings, setting


@dataclasses.dataclass(frozen=True)
class Config:
    """WeSTClass's settings. The training defaults are those that its authors used for news."""

    seed: int = setting(0, "Seed of all random choices.", minimum=0, maximum=2**31 - 1)
    dimension: int = setting(100, "Dimension that a file's vectors are brought to.", minimum=2)
    max_length: int = setting(200, "Terms read from the start of a document.", minimum=1)

    pseudo_documents: int = setting(500, "Pseudo-documents for each category.", minimum=1)
    nearest_words: int = setting(50, "Words that a pseudo-document's theme has.", minimum=1)
    background: float = setting(
        0.2, "Share of a pseudo-document drawn from the whole corpus.", minimum=0, maximum=0.99
    )

    batch_size: int = setting(256, "Documents in a step.", minimum=1)
    pretrain_epochs: int = setting(20, "Passes over the pseudo-documents.", minimum=1)
    pretrain_rate: float = setting(0.1, "Step size on the pseudo-documents.", minimum=0)
    self_training_rate: float = setting(1e-3, "Step size on the real documents.", minimum=0)
    refresh_steps: int = setting(50, "Steps between renewals of the targets.", minimum=1)
    max_refreshes: int = setting(100, "Most renewals; 0 skips self-training.", minimum=0)
    tolerance: float = setting(
        1e-3, "Stop when under this share of the labels change.", minimum=0, maximum=1
    )

    def __post_init__(self) -> None:
        check_settings(self)
