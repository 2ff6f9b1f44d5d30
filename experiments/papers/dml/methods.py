"""The methods of the paper's tables, and our controls."""

import functools
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

import seanmf_jax
from experiments.papers.dml.options import Options
from experiments.papers.dml.sample import Sample
from experiments.papers.extras import require
from seanmf_jax.topics.coherence import SCORED_TERMS, paper_pmi
from seanmf_jax.topics.ranking import heaviest
from seanmf_jax.topics.votes import shares

_SWEEPS = 1000


class Mined(NamedTuple):
    top_terms: list[Int[np.ndarray, "rank"]]  # as columns of the sample's counts
    weights: Float[np.ndarray, "document topic"]
    steps: list[float]  # the paper's PMI at each time step, where there are any
    metric: str = ""  # the form of L


def seanmf(sample: Sample, options: Options, seed: int, **changes: Any) -> Mined:
    settings = {"num_topics": options.topics, "alpha": options.alpha, "rounds": options.rounds}
    result = seanmf_jax.fit(
        sample.counts,
        terms=sample.terms,
        config=seanmf_jax.Config.paper(**settings | changes, seed=seed, keep_stop_words=True),
        skip_copies=False,
        skip_boilerplate=False,
    )
    top = [np.searchsorted(sample.terms, terms) for terms in result.topics.values()]
    if result.refinement is None:
        return Mined(top, result.weights, [])
    steps = [entry["pmi"] for entry in result.refinement.rounds if "pmi" in entry]
    return Mined(top, result.weights, steps, result.refinement.metric)


def best_of_restarts(sample: Sample, options: Options, seed: int) -> Mined:
    """Factorise as often as DML-SeaNMF may, learn no metric, and keep the best PMI as it does."""
    runs = [seanmf(sample, options, seed + 1000 * run) for run in range(options.rounds + 1)]
    steps = [paper_pmi(sample.counts, run.top_terms) for run in runs]
    return runs[np.argmax(steps)]._replace(steps=steps)


def lda(sample: Sample, options: Options, seed: int) -> Mined:
    """Tomotopy's Gibbs sampler, with its own priors."""
    model = require("tomotopy").LDAModel(k=options.topics, seed=seed + 1)
    weights = np.zeros((len(sample.labels), options.topics))
    rows = np.flatnonzero(np.diff(sample.counts.indptr))
    for counts in (sample.counts[[row]] for row in rows):
        model.add_doc(list(map(str, np.repeat(counts.indices, counts.data.astype(int)))))
    model.train(_SWEEPS, workers=1)  # on more threads the result changes from run to run
    weights[rows] = [document.get_topic_dist() for document in model.docs]
    listed = (model.get_topic_words(topic, SCORED_TERMS) for topic in range(options.topics))
    return Mined([np.array([int(term) for term, _ in words]) for words in listed], weights, [])


def nmf(sample: Sample, options: Options, seed: int) -> Mined:
    """Scikit-learn's coordinate descent on the counts, from a random start as SeaNMF's."""
    model = require("sklearn.decomposition").NMF(options.topics, init="random", random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Maximum number of iterations")
        weights = model.fit_transform(sample.counts)
    return Mined([heaviest(row, SCORED_TERMS) for row in model.components_], shares(weights), [])


_dml = functools.partial(seanmf, refine=True)
RESTARTS = "SeaNMF, best of restarts"
SHUFFLED = "DML-SeaNMF, shuffled labels"
LOW_ALPHA = "SeaNMF, alpha 0.001"
DIAGONAL = "DML-SeaNMF, diagonal L"
METHODS: dict[str, Callable[[Sample, Options, int], Mined]] = {
    "LDA": lda,
    "NMF": nmf,
    "SeaNMF": seanmf,
    "DML-NMF": functools.partial(_dml, alpha=0),
    "DML-SeaNMF": _dml,
    LOW_ALPHA: functools.partial(seanmf, alpha=0.001),
    RESTARTS: best_of_restarts,
    SHUFFLED: functools.partial(_dml, shuffle_labels=True),
    DIAGONAL: functools.partial(_dml, metric="diagonal"),
}
WITH_CONTROLS = ("SeaNMF", "DML-SeaNMF", RESTARTS, SHUFFLED, DIAGONAL, LOW_ALPHA)
