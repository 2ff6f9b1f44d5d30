"""CatE for the commands."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import cate_jax
import topic_core
from experiments.cli.jobs import Request
from experiments.cli.outputs import Outputs
from topic_core import InputError, TextSettings, Timer, check_settings, setting


@dataclasses.dataclass(frozen=True)
class Options:
    """Files that only CatE reads or writes."""

    pretrained: str = setting("", "Word vectors to start from, in word2vec format.")
    export: bool = setting(False, "Also write topics and vectors in the authors' formats.")
    coarse_to_fine: bool = setting(False, "Also print each category's terms by specificity.")

    def __post_init__(self) -> None:
        check_settings(self)


CONFIG = cate_jax.Config()
TEXT_SETTINGS = TextSettings()
OPTIONS = Options()
BESIDE_MODEL = ()


def run(request: Request) -> Outputs:
    if not request.categories:
        raise InputError('CatE needs category names, as in --categories="sports,politics".')
    options = request.options
    texts = request.texts()
    result = cate_jax.fit(
        texts,
        request.categories,
        request.config,
        text_settings=request.text_settings,
        pretrained=options.pretrained or None,
        progress=request.progress,
        checkpoint_dir=request.checkpoint_dir,
        **request.verdicts(),
    )
    return result_outputs(result, options)


def result_outputs(result: "cate_jax.Result", options: Options = OPTIONS) -> Outputs:
    timer = Timer()
    with timer("label"):
        documents = result.documents.columns()
    return Outputs(
        summary=result.describe(options.coarse_to_fine),
        documents=documents,
        topics=result.topics,
        words=result.words(),
        metrics=result.metrics(),
        seconds=result.seconds | timer.seconds,
        notice=result.notice,
        result=result,
        folders={"model": result.save} | ({"export": result.export} if options.export else {}),
    )


def load(model: Path, encoder: str, with_corpus: bool = False) -> "cate_jax.Result":
    """A CatE model always holds its corpus."""
    return cate_jax.load(model, encoder)


def new_outputs(
    result: "cate_jax.Result", labelled: "topic_core.Labelling", texts: Sequence[str]
) -> Outputs:
    return Outputs("", labelled.columns(), notice=result.notice, embed=lambda: result.embed(texts))
