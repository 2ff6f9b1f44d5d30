"""Our encoder and our whole command, beside sentence-transformers with the same model."""

import importlib.util
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from experiments.benchmarks import BenchmarkOptions, time_repeats
from topic_core.encoder import load_encoder
from topic_core.encoder.hub import ENGLISH, REVISIONS

_TIMED_TEXTS = 2000
_NEAREST_NAME = """import json, sys
from sentence_transformers import SentenceTransformer
texts, names = json.load(open(sys.argv[1], encoding="utf-8"))
model = SentenceTransformer(sys.argv[2], revision=sys.argv[3])
print(model.similarity(model.encode(texts), model.encode(names)).argmax(1).bincount())"""


def run(options: BenchmarkOptions) -> Iterator[dict[str, Any]]:
    inputs = options.inputs()
    texts, names = list(inputs.documents.texts), [category.name for category in inputs.categories]
    ours = load_encoder(ENGLISH)
    # Only texts that both read whole, in one piece.
    lengths = [
        len(encoding) for encoding in ours.checkpoint.tokenizer.encode_batch(texts[:_TIMED_TEXTS])
    ]
    short = [at for at, length in enumerate(lengths) if length <= ours.piece_tokens]
    timed, tokens = [texts[at] for at in short], sum(lengths[at] for at in short)
    our_rate = tokens / _seconds(ours.encode, timed, options.repeats)
    yield {"program": "our encoder", "tokens_a_second": our_rate}

    with tempfile.TemporaryDirectory() as scratch:
        command = time_repeats(options.run_command(f"{scratch}/out"), options.repeats)
        yield {"program": "cate_jax, whole command", **command}
        if not importlib.util.find_spec("sentence_transformers"):
            yield {"program": "sentence-transformers", "skipped": "install the reference extra"}
            return
        (file := Path(scratch, "input.json")).write_text(json.dumps([texts, names]), "utf-8")
        script = [sys.executable, "-c", _NEAREST_NAME, str(file), ENGLISH, REVISIONS[ENGLISH]]
        theirs = time_repeats(script, options.repeats)
    slower = theirs["seconds"] / command["seconds"]
    yield {"program": "nearest-name script", **theirs, "times_ours": slower}

    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(ENGLISH, revision=REVISIONS[ENGLISH])
    rate = tokens / _seconds(model.encode, timed, options.repeats)
    yield {
        "program": "sentence-transformers",
        "tokens_a_second": rate,
        "times_ours": our_rate / rate,
    }


def _seconds(encode: Callable[..., Any], texts: Sequence[str], repeats: int) -> float:
    """Return the median time, after a first call that compiles."""
    encode(texts[:100])
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        encode(texts)
        times.append(time.perf_counter() - start)
    return statistics.median(times)
