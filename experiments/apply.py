"""Label new documents with a saved model.

python -m experiments.apply --model=results/cate/model --corpus=new.csv --output=labelled

With --checked or --checked_column it learns from verdicts on them, and writes a new model.
"""

import dataclasses
import time
from collections.abc import Sequence
from functools import partial

from experiments.cli.entry_point import run_command
from experiments.cli.flags import parse_flags, take_settings
from experiments.cli.inputs import Inputs
from experiments.cli.jobs import job_of
from experiments.cli.options import FileOptions, RunOptions
from experiments.cli.outputs import check_output
from experiments.cli.saved_columns import saved_columns
from topic_core import InputError, Timer, setting
from topic_core.paths import user_path


@dataclasses.dataclass(frozen=True)
class _Choice:
    model: str = setting("", "The model folder of an earlier run.")
    encoder: str = setting("", "Where the model's encoder is, if not where it was.")
    embed: bool = setting(False, "Also write vectors.npy, with a CatE vector for each document.")


def main(arguments: Sequence[str]) -> None:
    started = time.perf_counter()
    values = parse_flags(
        arguments, __doc__, {"Model": _Choice(), "Input and output": FileOptions()}
    )
    files = FileOptions(**take_settings(values, FileOptions))
    if not (values.get("model") and files.corpus):
        raise InputError("Give --model=DIR/model and --corpus=FILE.")

    import numpy as np

    from experiments.cli.finish import finish
    from topic_core.findings.sizes import describe_new

    model, folder = user_path(values["model"]), user_path(files.output or "results/apply")
    job, learns = job_of(model), bool(files.checked or files.checked_column)
    check_output(
        folder, saves_model=learns and not model.resolve().is_relative_to(folder.resolve())
    )
    inputs = Inputs(files, RunOptions(), Timer())
    texts, verdicts = inputs.documents.texts, inputs.verdicts()
    with inputs.timer("load"):
        result = job.load(model, values.get("encoder", ""))
    with inputs.timer("label"):
        if learns:
            result, labelled = result.learn_from(texts, **verdicts, progress=files.progress)
        else:
            labelled = result.predict(texts, progress=files.progress)
        view, outputs = result.view_of(labelled, texts), job.new_outputs(result, labelled, texts)
    outputs = dataclasses.replace(
        outputs,
        summary=describe_new(view, result.corpus_shares) + outputs.summary,
        topics=result.topics,
        view=lambda: view,
        corpus_shares=result.corpus_shares or [np.nan] * len(result.topics),
        folders={"model": result.save} if learns else {},
    )
    if values.get("embed"):
        if outputs.embed is None:
            raise InputError("--embed needs a CatE model. This one's weights are in documents.csv.")
        outputs = dataclasses.replace(
            outputs,
            folders={**outputs.folders, "vectors.npy": partial(np.save, arr=outputs.embed())},
        )
    settings = {"model": str(model)} | dataclasses.asdict(files)
    finish(folder, outputs, inputs, settings, started, saved_columns(model) if learns else {})


if __name__ == "__main__":
    run_command(main)
