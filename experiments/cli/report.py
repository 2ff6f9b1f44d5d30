"""The report of a command."""

import contextlib
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from experiments.cli.inputs import Inputs
from topic_core.findings.view import View

_TITLES = {"sotu": "the State of the Union addresses"}
_SCORES = {
    "npmi": "Coherence of the terms (NPMI)",
    "diversity": "Share of distinct terms",
    "nmi": "Agreement with the known labels (NMI)",
    "f1": "F1 of each category as a yes or no, on every row",
    "keyword_f1": "The same for a search for the names' words",
    "count_error": "Error of the counts, over the true counts",
    "micro_f1": "Accuracy of the nearest category, where the label is a name",
    "macro_f1": "Its macro-F1",
}


def write_report(
    path: Path,
    view: View,
    inputs: Inputs,
    settings: Mapping[str, Any],
    scores: Mapping[str, Any],
) -> None:
    """Write the page. A failure costs nothing but the page."""
    try:
        from topic_core.report.page import Context, render_report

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
        path.write_bytes(render_report(view, context))
    except Exception as error:
        with contextlib.suppress(OSError):
            path.unlink()
        reason = f"{type(error).__name__}: {error}"
        print(f"Warning: there is no report.html ({reason}).", file=sys.stderr)


def _command() -> list[str]:
    """Return the command that this process runs, or nothing if another program called `main`."""
    module = getattr(getattr(sys.modules["__main__"], "__spec__", None), "name", "")
    return ["python", "-m", module, *sys.argv[1:]] if module.startswith("experiments.") else []
