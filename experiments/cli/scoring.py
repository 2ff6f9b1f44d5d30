"""Score a run's labels against the known ones."""

from collections.abc import Sequence
from typing import Any

from topic_core.categories.names import label_key, parse_entries
from topic_core.errors import InputError
from topic_core.metrics import f1_scores, nmi


def label_scores(
    predicted: Sequence[Any], truth: Sequence[str], names: Sequence[str]
) -> dict[str, Any]:
    """Return NMI over the labelled documents, and F1 over those whose label is one of `names`."""
    pairs = [
        (label_key(said), label_key(real)) for said, real in zip(predicted, truth, strict=True)
    ]
    labelled = [(said, real) for said, real in pairs if real]
    wanted = set(map(label_key, names))
    named = [(said, real) for said, real in labelled if real in wanted]
    scores: dict[str, Any] = {"labelled_documents": len(labelled)}
    if labelled:
        scores["nmi"] = nmi(*zip(*labelled, strict=True))
    if named:
        scores |= {"documents_labelled_with_a_name": len(named)}
        scores |= f1_scores(*zip(*named, strict=True))
    return scores


def named_labels(labels: Sequence[str], label_values: str) -> list[str]:
    """Replace labels by the names that they count as: `"britain: uk, oil: crude | nat-gas"`.

    A label of several values, joined by `|`, gets a name only if all of them count as that one.
    """
    values = {label: set(map(label_key, label.split("|"))) - {""} for label in set(labels)}
    present = set().union(*values.values())
    names: dict[str, str] = {}
    for entry in parse_entries(label_values):
        if present.isdisjoint(map(label_key, entry.terms)):
            raise InputError(
                f"No document has a label that --label_values gives for {entry.name!r}. "
                f"The labels include: {', '.join(sorted(present)[:20])}."
            )
        for value in entry.seeds:
            if names.setdefault(label_key(value), entry.name) != entry.name:
                raise InputError(f"--label_values gives the label {value!r} to two categories.")
    counted = {label: {label_key(names.get(v, v)) for v in keys} for label, keys in values.items()}
    spelled = {label_key(name): name for name in names.values()}
    single = {
        label: spelled.get(min(keys), label) for label, keys in counted.items() if len(keys) == 1
    }
    return [single.get(label, label) for label in labels]
