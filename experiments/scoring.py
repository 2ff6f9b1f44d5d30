"""Score a run's labels against the known ones."""

from collections.abc import Sequence
from typing import Any

from topic_core.metrics import f1_scores, nmi


def label_scores(
    predicted: Sequence[Any], truth: Sequence[str], names: Sequence[str]
) -> dict[str, Any]:
    """Return NMI over the labelled documents, and F1 over those whose label is one of `names`."""
    pairs = [(_key(said), _key(real)) for said, real in zip(predicted, truth, strict=True)]
    labelled = [(said, real) for said, real in pairs if real]
    wanted = set(map(_key, names))
    named = [(said, real) for said, real in labelled if real in wanted]
    scores: dict[str, Any] = {"labelled_documents": len(labelled)}
    if labelled:
        scores["nmi"] = nmi(*zip(*labelled, strict=True))
    if named:
        scores |= {"documents_labelled_with_a_name": len(named)}
        scores |= f1_scores(*zip(*named, strict=True))
    return scores


def _key(label: Any) -> str:
    return " ".join(str(label).replace("_", " ").casefold().split())
