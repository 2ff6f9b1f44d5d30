"""A decision, a review and labels, as the named arrays of a saved model."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy.sparse

from topic_core.labelling.correction import Correction
from topic_core.labelling.deciding import Decision
from topic_core.labelling.documents import Labelling, Review
from topic_core.labelling.verdicts import Verdicts
from topic_core.storage.model_folder import index_to_save

_COLUMNS = ("topic", "confidence", "in_scope", "has_words", "weights")
_SPARSE = ("data", "indices", "indptr")


def decision_arrays(decision: Decision, review: Review | None) -> dict[str, np.ndarray]:
    arrays = {"decision_thresholds": decision.thresholds, "decision_further": decision.further}
    arrays["decision_of_corpus"] = np.array([decision.of_corpus])
    for number, correction in enumerate(decision.corrections):
        arrays |= {
            f"correction_{number}_{name}": part for name, part in correction._asdict().items()
        }
    if review:
        arrays |= {f"verdict_{name}": part for name, part in review.verdicts._asdict().items()}
        arrays |= {
            "verdict_unseen": review.unseen,
            "verdict_scores": np.array([*review.scores.values()]),
        }
    return arrays


def saved_decision(arrays: Mapping[str, np.ndarray]) -> Decision:
    numbers = itertools.takewhile(lambda n: f"correction_{n}_bias" in arrays, itertools.count())
    corrections = (
        Correction._make(arrays[f"correction_{number}_{name}"] for name in Correction._fields)
        for number in numbers
    )
    return Decision(
        arrays["decision_thresholds"],
        arrays["decision_further"],
        tuple(corrections),
        int(arrays["decision_of_corpus"][0]),
    )


def saved_review(arrays: Mapping[str, np.ndarray]) -> Review | None:
    if "verdict_rows" not in arrays:
        return None
    verdicts = Verdicts._make(arrays[f"verdict_{name}"] for name in Verdicts._fields)
    scores = zip(("before", "after"), arrays["verdict_scores"].tolist(), strict=False)
    return Review(verdicts, arrays["verdict_unseen"], dict(scores))


def labelling_arrays(labelling: Labelling) -> dict[str, np.ndarray | None]:
    arrays = {f"document_{name}": getattr(labelling, name) for name in _COLUMNS}
    arrays |= {f"document_applies_{name}": getattr(labelling.applies, name) for name in _SPARSE}
    return arrays | {"document_index": index_to_save(labelling.index)}


def saved_labelling(arrays: Mapping[str, np.ndarray], names: Sequence[str]) -> Labelling:
    columns: dict[str, Any] = {
        name: arrays.get(f"document_{name}") for name in (*_COLUMNS, "index")
    }
    entries = tuple(arrays[f"document_applies_{name}"] for name in _SPARSE)
    applies = scipy.sparse.csr_array(entries, (len(columns["topic"]), len(names)))
    return Labelling(names, **columns, applies=applies, review=saved_review(arrays))
