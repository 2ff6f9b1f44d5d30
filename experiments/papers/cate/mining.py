"""Every method's lists of terms, at its best number of topics: the matter of Tables 2 and 3."""

import dataclasses
from collections.abc import Callable, Iterable

import numpy as np

from cate_jax.selection.candidates import listable_terms
from experiments.papers.cate.baselines.peers import Peers, Scores
from experiments.papers.cate.judgements import Judgements, read_judgements
from experiments.papers.cate.judging import Judge, Topics, Verdict
from experiments.papers.cate.options import Judging
from experiments.papers.cate.task import Task
from experiments.papers.extras import Unavailable

_TOPIC_MODELS: dict[str, Callable[[Peers, int], Scores]] = {
    "LDA": Peers.lda,
    "Seeded LDA": Peers.seeded_lda,
    "TWE": Peers.twe,
    "Anchored CorEx": Peers.corex,
    "Labeled ETM": Peers.etm,
}
# The paper lists Labeled ETM's terms by their similarity to the name. As that model leaves its
# skip-gram vectors unchanged, those are Word2Vec's neighbours.
_NEIGHBOURS = "Word2Vec neighbours"
METHODS = (*_TOPIC_MODELS, _NEIGHBOURS, "CatE")


@dataclasses.dataclass(frozen=True)
class Mined:
    topics: Topics
    verdict: Verdict
    num_topics: int | None  # where the method needs one


def mine_with_each(task: Task, options: Judging) -> dict[str, Mined | str]:
    """Return each method's best lists, or else why it was skipped."""
    methods = task.options.chosen(METHODS)
    judgements = read_judgements(options.judgements, task.names) if options.judgements else None
    _ = task.truth  # wrong labels are to fail before the long work
    counts = [multiple * len(task.names) for multiple in options.multiples]
    tried: dict[str, dict[int | None, Topics]] = {}
    by_method: dict[str, Mined | str] = {}
    for method in methods:
        try:
            tried[method] = _lists(task, method, counts)
        except Unavailable as reason:
            by_method[method] = f"skipped: {reason}"
    judge = make_judge(task, (t for tries in tried.values() for t in tries.values()), judgements)
    for method, tries in tried.items():
        judged = (Mined(topics, judge(topics), count) for count, topics in tries.items())
        by_method[method] = max(judged, key=lambda mined: mined.verdict.merit)
    return {method: by_method[method] for method in methods}


def make_judge(task: Task, lists: Iterable[Topics], judgements: Judgements | None = None) -> Judge:
    return Judge(task.texts, task.names, lists, task.config.num_terms, task.truth, judgements)


def _lists(task: Task, method: str, counts: list[int]) -> dict[int | None, Topics]:
    if method in _TOPIC_MODELS:
        return {n: _best_terms(task, _TOPIC_MODELS[method](task.peers, n)) for n in counts}
    if method == _NEIGHBOURS:
        return {None: _best_terms(task, task.peers.nearest(task.peers.word2vec()))}
    return {None: task.outcome(task.config)["topics"]}


def _best_terms(task: Task, scores: Scores) -> Topics:
    """A baseline gets CatE's filter: no stop word, first name or inflection of a name."""
    vocabulary = task.corpus.vocabulary
    allowed = scores.T * listable_terms(vocabulary, task.mentions)
    best = np.argsort(-allowed, axis=1, kind="stable")[:, : task.config.num_terms]
    return [
        [vocabulary.terms[term] for term in terms if is_allowed[term] > 0]
        for terms, is_allowed in zip(best, allowed, strict=True)
    ]
