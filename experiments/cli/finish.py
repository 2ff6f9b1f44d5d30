"""The end of a command: score, write the output folder, and print the result."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from experiments.cli.inputs import Inputs
from experiments.cli.outputs import Outputs, write_outputs
from experiments.cli.report import write_report
from experiments.cli.scoring import label_scores
from topic_core.categories.names import label_key


def finish(
    folder: Path, outputs: Outputs, inputs: Inputs, settings: dict[str, Any], started: float
) -> None:
    """`started` is the command's first `time.perf_counter()`."""
    writing = time.perf_counter()
    labels = outputs.documents["label"] if outputs.documents else []
    scores = dict(outputs.metrics.get("scores", {}))
    caveats = []
    if labels and (truth := inputs.labels) is not None:
        names = _given_names(outputs)
        scores |= label_scores(labels, truth, names)
        caveats = _f1_caveats(scores, truth, names)

    def report(path: Path) -> None:
        with inputs.timer("report"):
            write_report(path, outputs, inputs, settings, scores)

    def metrics() -> dict[str, Any]:
        now = time.perf_counter()
        seconds = {**inputs.timer.seconds, **outputs.seconds}
        seconds["write"] = now - writing - seconds["report"]
        seconds |= {"other": now - started - sum(seconds.values()), "total": now - started}
        return {
            **({"notice": outputs.notice} if outputs.notice else {}),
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
        print(f"{done} ({shown})" if shown else done, *caveats, sep="\n", file=sys.stderr)
        if (folder / "report.html").is_file() and (outputs.result or outputs.view):
            print(f"Open {folder / 'report.html'} to see the topics.", file=sys.stderr)


def _given_names(outputs: Outputs) -> list[str]:
    """Leave out topics that only have a number: topic 1 has nothing to do with the label 1."""
    view = outputs.shown()
    return [t.name for t in view.topics if not t.numbered] if view else list(outputs.topics or ())


def _f1_caveats(scores: dict[str, Any], truth: Sequence[str], names: Sequence[str]) -> list[str]:
    """Say which documents and categories the F1 scores leave out."""
    scored, labelled = scores.get("documents_labelled_with_a_name", 0), scores["labelled_documents"]
    present, caveats = set(map(label_key, set(truth))), []
    if 0 < scored < labelled:
        caveats.append(
            f"F1 is over the {scored:,} of {labelled:,} labelled documents whose label is a name."
        )
    if unmatched := [name for name in names if label_key(name) not in present]:
        caveats.append(
            f"No document has the label {' or '.join(map(repr, unmatched[:10]))}, so F1 leaves it "
            f'out. Map labels to names, as in --label_values="{unmatched[0]}: label | other label".'
        )
    return caveats
