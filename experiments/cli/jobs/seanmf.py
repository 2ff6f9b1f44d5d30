"""SeaNMF and DML-SeaNMF for the commands."""

import collections
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import seanmf_jax
from experiments.cli.jobs import Request
from experiments.cli.outputs import Outputs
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
        texts = seanmf_jax.corpus_from_numbers(
            texts, request.options.vocabulary, request.text_settings
        )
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
        checkpoint_dir=request.checkpoint_dir,
    )
    timer = Timer()
    with timer("score"):
        if request.options.all_weights:
            documents, note = _with_weights(result.model, result.corpus)
        else:
            documents, note = {"label": result.labels, "confidence": result.confidence}, ""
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


def apply(model: Path, texts: Sequence[str], encoder: str, progress: bool) -> Outputs:
    if encoder:
        raise InputError("A SeaNMF model has no encoder. Leave out --encoder.")

    from seanmf_jax.view import view

    timer = Timer()
    with timer("load"):
        loaded = seanmf_jax.load(model)
    with timer("label"):
        documents, note = _with_weights(loaded, texts)
    summary = loaded.describe(collections.Counter(documents["label"])) + note
    return Outputs(
        summary,
        documents,
        loaded.topics,
        seconds=timer.seconds,
        view=lambda: view(loaded, texts, documents["label"], documents["confidence"]),
    )


def _with_weights(model: "seanmf_jax.Model", texts: Any) -> tuple[dict[str, Any], str]:
    """Return the columns of documents.csv, and a note if the weights had to be left out."""
    if len(texts) * len(model.names) > _MOST_WEIGHTS:
        labels, _, confidence = model.assign(texts)
        note = "\nThere are too many weights for a CSV file. Model.transform gives them."
        return {"label": labels, "confidence": confidence}, note
    weights = model.transform(texts)
    columns = {f"weight_{name}": row for name, row in zip(model.names, weights.T, strict=True)}
    return {"label": model.labels(weights), "confidence": weights.max(axis=1), **columns}, ""
