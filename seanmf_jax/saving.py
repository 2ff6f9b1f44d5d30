"""The saved form of a SeaNMF model. It holds the documents' labels, and not their text."""

import dataclasses
import itertools
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from seanmf_jax.config import Config
from seanmf_jax.model import Model, Training, first_decision
from seanmf_jax.refinement.record import Refinement
from seanmf_jax.topics.weights import Topics
from topic_core.findings.view import Assessment, TopicWarning
from topic_core.labelling.documents import Labelling
from topic_core.labelling.saving import (
    decision_arrays,
    labelling_arrays,
    saved_decision,
    saved_labelling,
    saved_review,
)
from topic_core.paths import user_path
from topic_core.settings import pop_fields
from topic_core.storage.model_folder import (
    load_model,
    reported_as_damage,
    save_model,
)

_KIND = "seanmf"


class Outcome(NamedTuple):
    """All of a result that only its corpus could give again."""

    documents: Labelling
    assessments: Sequence[Assessment]
    scores: dict[str, float]


def save(model: Model, outcome: Outcome | None, folder: str | os.PathLike[str]) -> None:
    topics = model.learned
    arrays: dict[str, Any] = {
        "term_ids": model.term_ids,
        "term_factor": topics.term_factor,
        "term_weights": topics.term_weights,
        "votes": topics.votes,
    } | decision_arrays(model.decision, model.review)
    details = {
        "names": model.names,
        "top_terms": topics.top_terms,
        "config": dataclasses.asdict(model.config),
        "columns": model.columns,
        "training": dataclasses.asdict(model.training),
    }
    if outcome:
        arrays |= labelling_arrays(outcome.documents)
        assessed = [([w.fields for w in a.warnings], *a[1:]) for a in outcome.assessments]
        details |= {"assessments": assessed, "scores": outcome.scores}
    save_model(folder, _KIND, arrays, model.vocabulary, details)


def load(folder: str | os.PathLike[str]) -> tuple[dict[str, Any], Outcome | None]:
    """Return the fields of the `Model` that was saved. Format 1 has no training and no outcome."""
    arrays, vocabulary, details, _ = load_model(folder, _KIND)
    with reported_as_damage(user_path(folder) / "model.json"):
        top, names = (
            [np.array(rows, np.int64) for rows in details["top_terms"]],
            tuple(details["names"]),
        )
        for rows, _ in zip(
            top, names, strict=True
        ):  # fail here, and not in use, if they do not fit
            vocabulary.counts[arrays["term_ids"][rows]]
        fields = {
            "names": names,
            "learned": Topics(
                arrays["term_factor"], arrays["term_weights"], arrays.get("votes"), top
            ),
            "vocabulary": vocabulary,
            "term_ids": arrays["term_ids"],
            "config": Config(**pop_fields(details["config"], Config)),
            "columns": tuple(details.get("columns", ())),
            "training": _training(details["training"]) if "training" in details else Training(),
            "decision": saved_decision(arrays) if "training" in details else first_decision(names),
            "review": saved_review(arrays),
        }
        return fields, _outcome(names, arrays, details) if "assessments" in details else None


def _training(saved: dict[str, Any]) -> Training:
    refinement = saved["refinement"] and Refinement(**saved["refinement"])
    fields: dict[str, Any] = {"losses": np.array(saved["losses"]), "refinement": refinement}
    return Training(**saved | fields)


def _outcome(names: Sequence[str], arrays: dict[str, Any], details: dict[str, Any]) -> Outcome:
    assessments = [
        Assessment(list(itertools.starmap(TopicWarning, warnings)), best, doubtful)
        for warnings, best, doubtful in details["assessments"]
    ]
    return Outcome(saved_labelling(arrays, names), assessments, details["scores"])
