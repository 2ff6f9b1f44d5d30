"""The end of a command: score, write the output folder, and print the result."""

import sys
import time
from pathlib import Path
from typing import Any

from experiments.inputs import Inputs
from experiments.outputs import Outputs, write_outputs
from experiments.reporting import write_report
from experiments.scoring import label_scores


def finish(
    folder: Path, outputs: Outputs, inputs: Inputs, settings: dict[str, Any], started: float
) -> None:
    """`started` is the command's first `time.perf_counter()`."""
    writing = time.perf_counter()
    labels = outputs.documents["label"] if outputs.documents else []
    scores = dict(outputs.metrics.get("scores", {}))
    if labels and inputs.labels is not None:
        scores |= label_scores(labels, inputs.labels, _given_names(outputs))

    def report(path: Path) -> None:
        with inputs.timer("report"):
            write_report(path, outputs, inputs, settings, scores)

    def metrics() -> dict[str, Any]:
        now = time.perf_counter()
        seconds = {**inputs.timer.seconds, **outputs.seconds}
        seconds["write"] = now - writing - seconds["report"]
        seconds |= {"other": now - started - sum(seconds.values()), "total": now - started}
        return {
            "documents": len(inputs.documents.texts) if inputs.was_read else len(labels) or None,
            **outputs.metrics,
            "scores": scores,
            "source": inputs.documents.source if inputs.was_read else None,
            "settings": settings,
            "seconds": {stage: round(value, 3) for stage, value in seconds.items()},
        }

    try:
        write_outputs(folder, inputs.with_columns(outputs), inputs.ids, report, metrics)
    finally:  # even on a full disk, the user gets the topics
        print(outputs.summary, flush=True)
    if inputs.files.progress:
        shown = ", ".join(f"{k} {v:.3f}" for k, v in scores.items() if isinstance(v, float))
        done = f"Wrote {folder} in {time.perf_counter() - started:.1f} s"
        print(f"{done} ({shown})" if shown else done, file=sys.stderr)
        if (folder / "report.html").is_file() and (outputs.result or outputs.view):
            print(f"Open {folder / 'report.html'} to see the topics.", file=sys.stderr)


def _given_names(outputs: Outputs) -> list[str]:
    """Leave out topics that only have a number: topic 1 has nothing to do with the label 1."""
    view = outputs.shown()
    return [t.name for t in view.topics if not t.numbered] if view else list(outputs.topics or ())
