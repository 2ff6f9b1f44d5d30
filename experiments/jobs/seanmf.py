"""SeaNMF and DML-SeaNMF for the commands."""

import collections
import dataclasses
from pathlib import Path
from typing import Any

import seanmf_jax
from experiments.jobs import Request
from experiments.outputs import Outputs
from topic_core import InputError, Timer, check_settings, setting

_MOST_WEIGHTS = 20_000_000  # cells that documents.csv takes


@dataclasses.dataclass(frozen=True)
class Options:
    """Files that only SeaNMF reads or writes."""

    vocabulary: str = setting(
        "", "The SeaNMF authors' vocab.txt, where --corpus is their doc_term_mat.txt."
    )
    all_weights: bool = setting(False, "Give documents.csv a column for each topic, as apply does.")

    def __post_init__(self) -> None:
        check_settings(self)


CONFIG = seanmf_jax.Config()
TEXT_SETTINGS = seanmf_jax.TEXT_SETTINGS
OPTIONS = Options()


def run(request: Request) -> Outputs:
    texts: Any = request.texts()
    if request.options.vocabulary:
        texts = seanmf_jax.corpus_from_numbers(texts, request.options.vocabulary)
    elif "".join("".join(texts[:1000]).split()).isdecimal():
        raise InputError(
            "The corpus holds only numbers. If it is a doc_term_mat.txt, add "
            "--vocabulary=vocab.txt; otherwise check --text_column."
        )
    result = seanmf_jax.fit(
        texts,
        categories=request.categories or None,
        config=request.config,
        text_settings=request.text_settings,
        progress=request.progress,
    )
    timer = Timer()
    with timer("score"):
        documents, note = _table(result.model, result.weights, request.options.all_weights)
        summary, metrics = result.describe() + note, result.metrics()
    return Outputs(
        summary=summary,
        documents=documents,
        topics=result.topics,
        words=result.words(),
        metrics=metrics,
        seconds=result.seconds | timer.seconds,
        result=result,
        folders={"model": result.save},
    )


def apply(model: Path, texts: list[str]) -> Outputs:
    timer = Timer()
    with timer("load"):
        loaded = seanmf_jax.load(model)
    with timer("label"):
        documents, note = _table(loaded, loaded.transform(texts), all_weights=True)
    summary = loaded.describe(collections.Counter(documents["label"])) + note
    return Outputs(summary, documents, loaded.top_terms(), seconds=timer.seconds)


def _table(model: "seanmf_jax.Model", weights: Any, all_weights: bool) -> tuple[dict, str]:
    """Return the columns of documents.csv, and a note if any had to be left out."""
    columns = {"label": model.labels(weights), "confidence": weights.max(axis=1)}
    if all_weights and weights.size > _MOST_WEIGHTS:
        return columns, "\nThere are too many weights for a CSV file. Model.transform gives them."
    if all_weights:
        columns |= {f"weight_{name}": row for name, row in zip(model.names, weights.T, strict=True)}
    return columns, ""
