"""The end of a command: score, write the output folder, and print the result."""

import dataclasses
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from experiments.cli.inputs import Inputs
from experiments.cli.outputs import Outputs, write_outputs
from experiments.cli.report import write_report
from experiments.cli.saved_columns import save_columns
from experiments.cli.scoring import score_view
from topic_core.findings.suggestions import suggestion_table
from topic_core.findings.topics import Findings
from topic_core.findings.view import View
from topic_core.report.frames import count_table

_SUGGESTED = 100  # rows
_PRINTED = ("npmi", "diversity", "pmi", "nmi")


def finish(
    folder: Path,
    outputs: Outputs,
    inputs: Inputs,
    settings: dict[str, Any],
    started: float,
    model_columns: Mapping[str, Any],
) -> None:
    """`started` is the command's first `time.perf_counter()`.

    `model_columns` are saved with any model, and are those of its own corpus.
    """
    writing = time.perf_counter()
    is_text = inputs.was_read and not settings.get("vocabulary")  # or else it holds term ids
    view = outputs.shown(inputs.documents.texts if is_text else None)
    scores, lines = dict(outputs.metrics.get("scores", {})), list[str]()
    if view and inputs.labels is not None:
        known, lines = score_view(view, inputs.labels)
        scores |= known
    if view:
        outputs = _with_tables(outputs, view, inputs)
    if save := outputs.folders.get("model"):

        def save_model(model: Path) -> None:
            save(model)
            save_columns(model, model_columns)

        outputs = dataclasses.replace(outputs, folders={**outputs.folders, "model": save_model})

    def report(path: Path) -> None:
        with inputs.timer("report"):
            if view:
                write_report(path, view, inputs, settings, scores)

    def metrics() -> dict[str, Any]:
        now = time.perf_counter()
        seconds = {**inputs.timer.seconds, **outputs.seconds}
        seconds["write"] = now - writing - seconds["report"]
        seconds |= {"other": now - started - sum(seconds.values()), "total": now - started}
        return {
            **({"notice": outputs.notice} if outputs.notice else {}),
            "documents": len(view.documents)
            if view
            else len(inputs.documents.texts)
            if inputs.was_read
            else None,
            **outputs.metrics,
            **(_findings(view) if view else {}),
            "scores": scores,
            "source": inputs.documents.source if inputs.was_read else None,
            "settings": settings,
            "seconds": {stage: round(value, 3) for stage, value in seconds.items()},
        }

    try:
        write_outputs(folder, outputs, inputs.ids, report, metrics)
    finally:  # even on a full disk, the user gets the topics
        others = ", ".join(f"{name} {scores[name]:.3f}" for name in _PRINTED if name in scores)
        print(outputs.summary, *lines, *[f"Scores: {others}."] * bool(others), sep="\n", flush=True)
    if inputs.files.progress:
        print(f"Wrote {folder} in {time.perf_counter() - started:.1f} s", file=sys.stderr)
        if view and (folder / "report.html").is_file():
            print(f"Open {folder / 'report.html'} to see the topics.", file=sys.stderr)


def _with_tables(outputs: Outputs, view: View, inputs: Inputs) -> Outputs:
    """Add the counts and the rows to check."""
    counts = count_table(view.documents, inputs.groups)
    if outputs.corpus_shares is not None:
        before = np.full(len(counts["share"]), np.nan)  # the model knows nothing of these groups
        before[: len(outputs.corpus_shares)] = outputs.corpus_shares
        counts |= {"model_share": before, "change": counts["share"] - before}
    rows, ids = suggestion_table(view, _SUGGESTED), inputs.ids
    rows = {"row": rows["row"], **({"id": [ids[row] for row in rows["row"]]} if ids else {})} | rows
    tables = {"counts.csv": counts, "to_check.csv": rows}
    return dataclasses.replace(outputs, tables={**outputs.tables, **tables})


def _findings(view: View) -> dict[str, Any]:
    topics = zip(view.topics, Findings(view).assessments, strict=True)
    findings: dict[str, Any] = {"warnings": {t.name: a.warnings for t, a in topics if a.warnings}}
    if review := view.documents.review:
        at_random = review.verdicts.random_sample(view.documents.has_words)
        f1 = {f"f1_{when}": score for when, score in review.scores.items()}
        findings["checked"] = {"rows": len(at_random), "at_random": int(at_random.sum()), **f1}
    return findings
