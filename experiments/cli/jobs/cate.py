"""CatE for the commands."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import cate_jax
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


def apply(model: Path, texts: Sequence[str], encoder: str, progress: bool) -> Outputs:
    timer = Timer()
    with timer("load"):
        result = cate_jax.load(model, encoder)
    with timer("label"):
        labelled = result.predict(texts, progress=progress)
    return Outputs(
        "\n".join(filter(None, [result.notice, str(labelled)])),
        labelled.columns(),
        result.topics,
        notice=result.notice,
        seconds=timer.seconds,
        view=lambda: result.view_of(labelled, texts),
        embed=lambda: result.embed(texts),
    )
