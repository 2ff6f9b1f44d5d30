"""Label new documents with a saved model.

python -m experiments.apply --model=results/cate/model --corpus=new.csv --output=labelled
"""

import dataclasses
import time
from collections.abc import Sequence
from functools import partial

from experiments.cli.entry_point import run_command
from experiments.cli.flags import parse_flags, take_settings
from experiments.cli.inputs import Inputs
from experiments.cli.jobs import load_jobs
from experiments.cli.options import FileOptions, RunOptions
from experiments.cli.outputs import check_output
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
    from topic_core.storage.model_folder import model_kind

    model = user_path(values["model"])
    job = load_jobs().get(kind := model_kind(model))
    if job is None or not hasattr(job, "apply"):
        raise InputError(f"{model} holds a {kind!r} model, which cannot label documents.")
    folder = user_path(files.output or "results/apply")
    check_output(folder, saves_model=False)
    inputs = Inputs(files, RunOptions(), Timer())
    outputs = job.apply(model, inputs.documents.texts, values.get("encoder", ""), files.progress)
    if values.get("embed"):
        if outputs.embed is None:
            raise InputError("--embed needs a CatE model. This one's weights are in documents.csv.")
        outputs = dataclasses.replace(
            outputs, folders={"vectors.npy": partial(np.save, arr=outputs.embed())}
        )
    finish(folder, outputs, inputs, {"model": str(model)} | dataclasses.asdict(files), started)


if __name__ == "__main__":
    run_command(main)
