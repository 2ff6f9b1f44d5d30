"""The report of a command."""

import contextlib
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from experiments.cli.inputs import Inputs
from experiments.cli.outputs import Outputs

_TITLES = {"sotu": "the State of the Union addresses"}
_SCORES = {
    "npmi": "Coherence of the terms (NPMI)",
    "diversity": "Share of distinct terms",
    "nmi": "Agreement with the known labels (NMI)",
    "micro_f1": "Accuracy, where the label is a name",
    "macro_f1": "Macro-F1, where the label is a name",
}


def write_report(
    path: Path,
    outputs: Outputs,
    inputs: Inputs,
    settings: Mapping[str, Any],
    scores: Mapping[str, Any],
) -> None:
    """Write the page, if the outputs are topics. A failure costs nothing but the page."""
    if not (outputs.view or outputs.result):
        return
    try:
        from topic_core.report.page import Context, render_report

        is_text = inputs.was_read and not settings.get("vocabulary")  # or else it holds term ids
        texts = inputs.documents.texts if is_text else None
        dataset = inputs.run.dataset
        context = Context(
            title=Path(inputs.files.corpus).name or _TITLES.get(dataset, dataset),
            labels=inputs.labels,
            groups=inputs.groups,
            group_name=inputs.files.group_column or "group",
            ids=inputs.ids,
            scores={title: scores[key] for key, title in _SCORES.items() if key in scores},
            command=_command(),
            settings={name: value for name, value in settings.items() if value not in ("", ())},
        )
        path.write_bytes(render_report(outputs.shown(texts), context))
    except Exception as error:
        with contextlib.suppress(OSError):
            path.unlink()
        reason = f"{type(error).__name__}: {error}"
        print(f"Warning: there is no report.html ({reason}).", file=sys.stderr)


def _command() -> list[str]:
    """Return the command that this process runs, or nothing if another program called `main`."""
    module = getattr(getattr(sys.modules["__main__"], "__spec__", None), "name", "")
    return ["python", "-m", module, *sys.argv[1:]] if module.startswith("experiments.") else []
