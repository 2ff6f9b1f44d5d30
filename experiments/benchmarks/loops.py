"""The hot loops, once compiled, beside what the device can do at best."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import cate_jax
import seanmf_jax
from cate_jax.embedding.batch_shapes import SHARED_NEGATIVES
from cate_jax.embedding.compiling import compile_programs
from cate_jax.embedding.streams import Segments, trained_terms
from experiments.benchmarks import BenchmarkOptions
from experiments.benchmarks.seanmf import stacked_matrix
from seanmf_jax.factorisation.sharding import padded
from topic_core import Corpus, build_corpus
from topic_core.arrays.devices import device_mesh
from topic_core.arrays.sparse import SparseMatrix
from topic_core.text.passages import Passages


def run(options: BenchmarkOptions) -> Iterator[dict[str, Any]]:
    square, long, other = jnp.ones((2048, 2048)), jnp.ones(2**26), jnp.ones(2**26)
    arithmetic = 2 * len(square) ** 3 / _seconds(lambda: square @ square) / 1e9
    memory = 2 * long.nbytes / _seconds(lambda: jnp.vdot(long, other)) / 1e9
    yield {"loop": "the device's limits", "GFLOPS": arithmetic, "GB_a_second": memory}

    def row(title: str, seconds: float, operations: float, moved: float) -> dict[str, Any]:
        rates = {"GFLOPS": operations / seconds / 1e9, "GB_a_second": moved / seconds / 1e9}
        share = max(rates["GFLOPS"] / arithmetic, rates["GB_a_second"] / memory)
        return {"loop": title, **rates, "share_of_the_nearer_limit": share}

    texts = options.inputs().documents.texts
    corpus = build_corpus(texts)
    seconds, *work = _cate_epoch(corpus)
    yield row("CatE step", seconds, *work) | {
        "million_words_a_second": corpus.num_words / seconds / 1e6
    }

    matrix = stacked_matrix(build_corpus(texts, seanmf_jax.TEXT_SETTINGS), seanmf_jax.Config())
    width = padded(options.num_topics)
    sparse, dense = SparseMatrix.from_scipy(matrix), jnp.ones((matrix.shape[1], width))
    product = jax.jit(SparseMatrix.__matmul__)
    seconds = _seconds(lambda: product(sparse, dense))
    moved = 8 * matrix.nnz + 4 * sum(matrix.shape) * width
    yield row("sparse product", seconds, 2 * matrix.nnz * width, moved)

    # Text is read once, and gives an id and two flags for each word and an id for each token.
    moved = sum(map(len, texts)) + 6 * corpus.num_words + corpus.tokens.nbytes
    yield row("text to tokens", _seconds(lambda: build_corpus(iter(texts)), 1), 0, moved)


def _cate_epoch(corpus: Corpus) -> tuple[float, float, float]:
    """Return an epoch's seconds, the operations of its products, and the bytes of its rows."""
    config, mesh, guide = cate_jax.Config(), device_mesh(), np.full((1, 1), -1, np.int32)
    segments = Segments(Passages.whole(corpus), trained_terms(corpus, config), config, mesh)
    programs = compile_programs(segments.first, len(corpus), guide, config, mesh)
    (state, key), steps = programs.start(0), segments.count * segments.steps

    def epoch() -> Any:
        nonlocal state
        for call in segments.rounds(1):
            stream = segments.stream(call.segment)
            state, loss = programs.advance(state, stream, guide, key, call.steps, 10 * steps)
        return loss

    layout, batch = segments.first.layout, cate_jax.sample_batch(segments.first, key, 0)
    numbers = int((batch.words >= 0).sum()) * steps * config.dimension
    # Three products of two operations an entry. Two rows are read, and added to, and updated.
    others = layout.block + SHARED_NEGATIVES + layout.slots
    return _seconds(epoch, 2), 6 * others * numbers, 2 * 5 * 4 * numbers


def _seconds(call: Callable[[], Any], repeats: int = 5) -> float:
    """Return the best time, after a first call that compiles."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        jax.block_until_ready(call())
        times.append(time.perf_counter() - start)
    return min(times[1:])
