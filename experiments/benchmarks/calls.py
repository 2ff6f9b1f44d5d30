"""The Python half of the `features` suite: one fresh process that makes each call once."""

import contextlib
import json
import resource
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from experiments.benchmarks import peak_gigabytes


def time_calls(folder: Path, names: list[str], topics: int) -> list[dict[str, Any]]:
    """With no `topics`, take the models that the commands left in `folder`, and fit none."""
    rows, compiling = [], [0.0]

    @contextlib.contextmanager
    def timed(feature: str) -> Iterator[None]:
        start, compiling[0] = time.perf_counter(), 0
        yield
        seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF)
        row = {"feature": feature, "seconds": seconds, "seconds_compiling": compiling[0]}
        rows.append(row | {"peak_GB_so_far": peak_gigabytes(usage)})

    def listen(event: str, duration_secs: float, **_: Any) -> None:
        if event.endswith(("backend_compile_duration", "mlir_module_duration")):
            compiling[0] += duration_secs

    with timed("import"):
        import jax

        from cate_jax import fit, load
        from seanmf_jax import fit as fit_seanmf
        from topic_core import TextSettings, build_corpus, read_documents
    jax.monitoring.register_event_duration_secs_listener(listen)
    with timed("read_documents"):
        texts = read_documents(folder / "texts.txt").texts
    with timed("build_corpus"):
        build_corpus(texts, keep=names)
    with timed("build_corpus, again"):
        build_corpus(texts, keep=names)
    with timed("build_corpus, again without phrases"):
        build_corpus(texts, TextSettings(phrases=False), keep=names)
    if topics:
        with timed("cate_jax.fit"):
            fit(texts, names, progress=False)
    with timed("load"):
        result = load(folder / "cate" / "model")
    with timed("documents"):
        _ = result.documents
    with timed("remine"):
        result.remine(names[::2])
    with timed("predict"):
        result.predict(texts)
    with timed("save_report"):
        result.save_report(folder / "report.html", texts)
    with timed("save"):
        result.save(folder / "saved")
    for refine in (False, True) if topics else ():
        with timed("seanmf_jax.fit" + ", refined" * refine):
            _ = fit_seanmf(texts, topics, refine=refine).labels
    return rows


if __name__ == "__main__":
    _folder, _names, _topics = sys.argv[1:]
    _rows = time_calls(Path(_folder), _names.split(","), int(_topics))
    Path(_folder, "calls.json").write_text(json.dumps(_rows), encoding="utf-8")
