"""Seconds for a solver to come within 0.2% of the final loss, compilation apart."""

import re
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
import scipy.sparse

from experiments.benchmarks import BenchmarkOptions
from seanmf_jax import solver, starts
from seanmf_jax.factorisation.sharding import padded
from topic_core import InputError
from topic_core.arrays.sparse import SparseMatrix
from topic_core.arrays.vectors import squared_norm

_MARGIN = 1.002
_MOST_ITERATIONS = 200
_solve, _loss = jax.jit(solver.solve), jax.jit(solver.loss)


def race_scikit_learn(
    matrix: scipy.sparse.csr_array, options: BenchmarkOptions, suffix: str
) -> Iterator[dict[str, Any]]:
    """Run coordinate descent on the same matrix and start, towards our final loss."""
    from sklearn.decomposition import non_negative_factorization

    def descend(factors: solver.Factors, iterations: int) -> solver.Factors:
        terms, columns = np.array(factors.terms), np.array(factors.columns).T
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # that it has not converged
            terms, columns, _ = non_negative_factorization(
                matrix, terms, columns, init="custom", max_iter=iterations, tol=0
            )
        return solver.Factors(terms, columns.T)

    problem = solver.Problem(SparseMatrix.from_scipy(matrix))
    for kind in ("nndsvd", "random"):
        start = _start(problem, kind, options.num_topics)
        goal, ours = _our_time(problem, matrix, start, None, options.repeats)
        row = {"program": f"scikit-learn CD, {kind} start{suffix}", "our_milliseconds": 1e3 * ours}
        factors = start
        for count in range(1, _MOST_ITERATIONS + 1):
            factors = descend(factors, 1)
            if _loss(problem, factors) <= goal:
                theirs = _median_seconds(options.repeats, descend, start, count)
                yield row | {"milliseconds": 1e3 * theirs, "times_ours": theirs / ours}
                break
        else:
            yield row | {"skipped": f"not within 0.2% after {_MOST_ITERATIONS} iterations"}


def race_authors(
    matrix: scipy.sparse.csr_array, options: BenchmarkOptions, folder: Path
) -> dict[str, Any]:
    """Run the authors' code, and ours from a random start like theirs, to their final loss."""
    flags = {"corpus_file": "doc_term_mat.txt", "vocab_file": "vocab.txt"}
    command = [sys.executable, "-B", str(folder / "train.py"), f"--n_topics={options.num_topics}"]
    command += [f"--{flag}={folder / 'data' / name}" for flag, name in flags.items()]
    with tempfile.TemporaryDirectory() as scratch:
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
    log = np.array(re.findall(r"Loss=(\S+), Time=(\S+)s", done.stdout), float)
    if done.returncode or not len(log):
        raise InputError(f"The authors' train.py failed: {done.stderr[-500:]}")
    theirs = float(log[np.argmax(log[:, 0] <= _MARGIN * log[-1, 0]), 1])
    problem = solver.Problem(SparseMatrix.from_scipy(matrix))
    start = _start(problem, "random", options.num_topics)
    _, ours = _our_time(problem, matrix, start, log[-1, 0], options.repeats)
    times = {"our_milliseconds": 1e3 * ours, "milliseconds": 1e3 * theirs}
    return {"program": "authors' SeaNMF, random start, DBLP", **times, "times_ours": theirs / ours}


def _start(problem: solver.Problem, kind: str, num_topics: int) -> solver.Factors:
    key, rows = jax.random.key(0), problem.matrix.shape[0]
    if kind == "random":
        return jax.device_get(starts.random_start(problem.matrix, key, num_topics))
    probe = jax.random.normal(key, (rows, min(rows, num_topics + starts.OVERSAMPLING)))
    return jax.device_get(starts.nndsvd(problem.matrix, probe, num_topics))


def _our_time(
    problem: solver.Problem,
    matrix: scipy.sparse.csr_array,
    start: solver.Factors,
    final_loss: float | None,
    repeats: int,
) -> tuple[float, float]:
    """Return the loss to reach, and our seconds to reach it; infinite if we never do."""
    spare = padded(start.terms.shape[1]) - start.terms.shape[1]
    state = solver.init(jax.tree.map(lambda part: np.pad(part, ((0, 0), (0, spare))), start))
    state = jax.device_put(state)
    end = _solve(problem, state, 1e-5, _MOST_ITERATIONS)
    losses = squared_norm(matrix) / 2 - np.asarray(end.gains)[: int(end.iteration)]
    goal = _MARGIN * float(final_loss or losses[-1])
    if losses.min() > goal:
        return goal, np.inf
    count = int(np.argmax(losses <= goal)) + 1
    return goal, _median_seconds(repeats, _solve, problem, state, 1e-5, count)


def _median_seconds(repeats: int, function: Callable[..., Any], *arguments: Any) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        jax.block_until_ready(function(*arguments))
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)
