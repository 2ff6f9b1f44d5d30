"""CatE's settings."""

import dataclasses
from typing import Any

from topic_core.labelling.settings import LabelSettings
from topic_core.settings import setting


@dataclasses.dataclass(frozen=True)
class Config(LabelSettings):
    """Settings of training, labelling and selection. `Config.paper()` gives the paper's."""

    num_terms: int = setting(10, "Terms to list for each category.", minimum=1, maximum=1000)
    selection: str = setting(
        "evidence",
        "How terms are chosen: by the evidence of documents, or by the paper's Eq. 12.",
        choices=("evidence", "rank_product"),
    )
    shortlist: int = setting(
        50, "Nearest terms among which Eq. 12 chooses; 0 for the whole vocabulary.", minimum=0
    )
    seed: int = setting(0, "Seed of all random choices.", minimum=0, maximum=2**31 - 1)

    dimension: int = setting(100, "Dimension of the vectors.", minimum=2, maximum=4096)
    window: int = setting(5, "Context words on each side of a word (h).", minimum=1, maximum=100)
    negatives: int = setting(5, "Negative samples for each pair (k).", minimum=1)
    epochs: int = setting(
        0, "Passes over the corpus, warm-up included; 0 chooses by its size.", minimum=0
    )
    warmup_epochs: int = setting(2, "Passes before the topic loss starts.", minimum=0)
    batch_size: int = setting(
        0, "Tokens in a step; 0 chooses by the corpus and the device.", minimum=0
    )
    subsample: float = setting(
        2e-5, "Frequency above which words are randomly skipped; 0 keeps all.", minimum=0
    )
    passage_length: int = setting(
        300, "Cut documents over twice this long into passages; 0 never cuts.", minimum=0
    )
    train_stop_words: bool = setting(False, "Keep stop words and numbers in the training text.")

    precision: str = setting(
        "auto",
        "Type of the operands of matrix products; auto is bfloat16 on an accelerator.",
        choices=("auto", "float32", "bfloat16"),
    )
    devices: int = setting(0, "Devices to train on; 0 takes all.", minimum=0)

    optimiser: str = setting(
        "adagrad", "Row-wise adaptive or plain steps.", choices=("adagrad", "sgd")
    )
    learning_rate: float = setting(2.0, "First step size of the vectors.", minimum=0)
    specificity_rate: float = setting(0.3, "First step size of log kappa.", minimum=0)
    initial_specificity: float = setting(6.0, "Starting value of kappa.", minimum=1e-3)
    estimate_specificity: bool = setting(True, "Report kappa from the contexts, not as learned.")
    taper_window: bool = setting(True, "Weigh near context words above far ones.")
    offset_logits: bool = setting(True, "Subtract log k from every logit.")
    document_weight: float = setting(1.5, "Weight of the global loss, Eq. 7.", minimum=0)
    topic_weight: float = setting(1.0, "Weight of the topic loss, Eq. 6.", minimum=0)
    topic_sharpness: float = setting(3.0, "Factor on the logits of Eq. 3.", minimum=0)
    guide_terms: int = setting(
        12,
        "Terms of a category's confident documents that join its topic loss.",
        minimum=0,
        maximum=1000,
    )
    pure_enough: float = setting(
        0.6,
        "Class share above chance past which a term's reach counts more.",
        minimum=0.01,
        maximum=1,
    )
    closeness_weight: float = setting(
        1.5,
        "Power of a term's closeness to its category, in the default rule.",
        minimum=0,
        maximum=10,
    )

    encoder: str = setting(
        "auto",
        "Sentence encoder: a name on Hugging Face, a folder, or none. auto goes by the language.",
    )
    encoder_bytes: int = setting(
        2_000_000,
        "Text that the encoder reads at most; a larger corpus is sampled.",
        minimum=10_000,
    )
    check_spelling: bool = setting(True, "Stop at a name that looks like a typing error.")

    @classmethod
    def paper(cls, **changes: Any) -> "Config":
        """Return the algorithm as the paper writes it, with any `changes`."""
        return cls(**PAPER_SETTINGS | changes)


PAPER_SETTINGS: dict[str, Any] = {
    "encoder": "none",
    "selection": "rank_product",
    "shortlist": 0,
    "epochs": 10,
    "warmup_epochs": 0,
    "batch_size": 1024,
    "subsample": 0.0,
    "passage_length": 0,
    "train_stop_words": True,
    "optimiser": "sgd",
    "learning_rate": 0.025,
    "specificity_rate": 0.025,
    "initial_specificity": 1.0,
    "estimate_specificity": False,
    "taper_window": False,
    "offset_logits": False,
    "document_weight": 1.0,
    "topic_weight": 1.0,
    "topic_sharpness": 1.0,
}
