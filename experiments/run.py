"""Mine topics from a corpus.

    python -m experiments.run --config=sotu_topics
    python -m experiments.run --config=cate --corpus=docs.csv --categories="japan,united states"
    python -m experiments.run --config=seanmf --corpus=titles.txt --num_topics=20

A flag overrides the config's setting of the same name.
"""

import dataclasses
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from experiments.cli.entry_point import run_command
from experiments.cli.flags import parse_flags, take_settings
from experiments.cli.hosts import Hosts
from experiments.cli.inputs import Inputs, listed_lines
from experiments.cli.jobs import Request, load_jobs
from experiments.cli.options import FileOptions, RunOptions
from experiments.cli.outputs import check_output
from experiments.configs import config_names, read_config
from topic_core import InputError, TextSettings, Timer, setting
from topic_core.paths import user_path


@dataclasses.dataclass(frozen=True)
class _Choice:
    config: str = setting("cate", f"A TOML file, or one of: {', '.join(config_names())}.")


def main(arguments: Sequence[str]) -> None:
    started = time.perf_counter()
    jobs = load_jobs()
    groups: dict[str, Any] = {
        "Config": _Choice(),
        "Input and output": FileOptions(),
        "What to run": RunOptions(),
        "Several hosts": Hosts(),
        "Text (a model may have other defaults)": TextSettings(),
    }
    for name, job in jobs.items():
        groups[f"Model {name}"] = job.OPTIONS
        if job.CONFIG not in groups.values():
            groups[f"Settings of {name}"] = job.CONFIG
    given = parse_flags(arguments, __doc__, groups)
    config_name = given.pop("config", _Choice.config)
    values = read_config(config_name) | given

    files = FileOptions(**take_settings(values, FileOptions))
    run = RunOptions(**take_settings(values, RunOptions))
    hosts = Hosts(**take_settings(values, Hosts))
    job = jobs[run.model]
    make_config = type(job.CONFIG).paper if run.paper else type(job.CONFIG)
    config = make_config(**take_settings(values, job.CONFIG))
    if isinstance(stop_words := values.get("extra_stop_words"), str):
        values["extra_stop_words"] = listed_lines(stop_words) or stop_words
    text = dataclasses.replace(job.TEXT_SETTINGS, **take_settings(values, TextSettings))
    options = dataclasses.replace(job.OPTIONS, **take_settings(values, job.OPTIONS))
    if values:
        owners = [name for name, other in jobs.items() if values.keys() & vars(other.CONFIG).keys()]
        hint = f"Did you mean --config={owners[0]}?" if owners else "--help lists its own."
        raise InputError(f"{run.model} has no setting {', '.join(values)}. {hint}")
    if files.corpus and getattr(options, "saved_model", ""):
        raise InputError("A saved model brings its own corpus. Leave out --corpus.")
    folder = user_path(files.output or Path("results", Path(config_name).stem))
    check_output(folder, hasattr(job, "load"), getattr(job, "BESIDE_MODEL", ()))

    is_first = hosts.join()
    inputs = Inputs(files, run, Timer())
    checkpoints = folder / ".checkpoints"
    request = Request(
        lambda: inputs.documents.texts,
        inputs.verdicts,
        inputs.categories,
        config,
        text,
        options,
        files.progress,
        checkpoints if run.checkpoints else None,
        run.data_dir,
    )
    outputs = job.run(request)
    if not is_first:
        return

    from experiments.cli.finish import finish
    from topic_core.storage.checkpoint_folder import remove_checkpoints

    parts = map(vars, (files, run, options, text, config))
    settings = {"config": config_name} | {k: v for part in parts for k, v in part.items()}
    finish(folder, outputs, inputs, settings, started, inputs.columns)
    remove_checkpoints(checkpoints)


if __name__ == "__main__":
    run_command(main)
