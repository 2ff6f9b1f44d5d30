"""SeaNMF and DML-SeaNMF for the commands."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import seanmf_jax
import topic_core
from experiments.cli.jobs import Request
from experiments.cli.outputs import Outputs
from topic_core import InputError, Timer, check_settings, setting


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
BESIDE_MODEL = ("corpus",)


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
        **request.verdicts(),
    )
    return result_outputs(result, request.options)


def result_outputs(result: "seanmf_jax.Result", options: Options = OPTIONS) -> Outputs:
    from topic_core.storage.saved_words import save_corpus

    assert result.corpus is not None
    timer = Timer()
    with timer("score"):
        documents, note = _columns(result.documents, options.all_weights)
        summary, metrics = result.describe() + note, result.metrics()
    return Outputs(
        summary=summary,
        documents=documents,
        topics=result.topics,
        words=result.words(),
        metrics=metrics,
        seconds=result.seconds | timer.seconds,
        result=result,
        folders={"model": result.save, "corpus": functools.partial(save_corpus, result.corpus)},
    )


def load(model: Path, encoder: str, with_corpus: bool = False) -> "seanmf_jax.Result":
    from topic_core.storage.saved_words import load_corpus

    if encoder:
        raise InputError("A SeaNMF model has no encoder. Leave out --encoder.")
    if not with_corpus:
        return seanmf_jax.load(model)
    if not (folder := model.resolve().parent / "corpus").is_dir():
        raise InputError(
            f"A SeaNMF model holds no text, and there is no {folder} beside it. Give the verdicts "
            "to experiments.run or experiments.apply, with the corpus."
        )
    return seanmf_jax.load(model, load_corpus(folder))


def new_outputs(
    result: "seanmf_jax.Result", labelled: "topic_core.Labelling", texts: Sequence[str]
) -> Outputs:
    columns, note = _columns(labelled, with_weights=True)
    return Outputs(note, columns)


def _columns(labelled: "topic_core.Labelling", with_weights: bool) -> tuple[dict[str, Any], str]:
    """Return the columns of documents.csv, and a note if the weights had to be left out."""
    if not with_weights:
        return labelled.columns(), ""
    if labelled.weights is None:
        return (
            labelled.columns(),
            "\nThere are too many weights for a CSV file. transform gives them.",
        )
    weights = zip(labelled.names, labelled.weights.T, strict=True)
    return labelled.columns() | {f"weight_{name}": column for name, column in weights}, ""
