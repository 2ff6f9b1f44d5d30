"""Signs, in a category's names, labels and terms, that it should not be trusted."""

from collections.abc import Iterator

import numpy as np

from cate_jax.selection.candidates import Candidates
from topic_core.categories.absent import absent_notes
from topic_core.findings.view import TopicWarning
from topic_core.labelling.fitting import Labels

_ENOUGH_PASSAGES, _ENOUGH_SUPPORT = 15, 5
_LEAST_AGREEMENT = 0.5

_ADD_SEEDS = "Add seeds that its documents use, as in “name: seed | another seed”."
# The last four are for the warnings that both models share.
REMEDIES = {
    "ambiguous": "Use a name that has only this meaning in the corpus.",
    "absent seed": "Check its spelling, or give a word that the documents use.",
    "thin evidence": _ADD_SEEDS,
    "drift": "Distrust its size. Reject the terms that stray, or add seeds, with ask or remine.",
    "few documents": _ADD_SEEDS,
    "overlap": "Merge the two, or give each some seeds that the other's documents do not use.",
    "vague": _ADD_SEEDS,
    "mixed": "Take its size as rough. Read its doubtful documents, and name what else they show.",
}


def category_warnings(
    candidates: Candidates, labels: Labels, lists: list[list[int]], count: int, encoded: bool
) -> list[list[TopicWarning]]:
    """Return what is wrong with each category.

    `lists` holds its terms, as candidates, of which there should be `count`. `encoded` tells
    whether an encoder read the names.
    """
    features, members = candidates.features, labels.probabilities
    vocabulary, support = features.vocabulary, candidates.passages @ members
    # The share of documents that the labels and the nearness to the name alone agree on.
    chosen, nearest = (np.eye(len(lists))[table.argmax(1)] for table in (members, labels.nearness))
    agreement = (2 * (chosen * nearest).sum(0) + 1) / (chosen.sum(0) + nearest.sum(0) + 1)
    near_support, reach = candidates.passages @ nearest, np.diff(candidates.passages.indptr)

    def signs(index: int, terms: list[int]) -> Iterator[tuple[str, str]]:
        mentions, named = features.mentions[index], np.count_nonzero(features.mentioned[:, index])
        yield from (("absent seed", note) for note in absent_notes(vocabulary, mentions))
        seeds = mentions.seeds
        if common := ", ".join(vocabulary.terms[seed] for seed in seeds[vocabulary.is_stop[seeds]]):
            yield "ambiguous", f"Every use of {common!r} counts, in any case or sense."
        if seldom := named < _ENOUGH_PASSAGES and not encoded:
            yield "thin evidence", f"It is named in only {named} passages."
        if len(terms) < count:
            yield "thin evidence", f"Only {len(terms)} of {count} terms found support."
        elif not seldom and np.median(support[terms, index]) < _ENOUGH_SUPPORT:
            yield "thin evidence", f"Most terms rest on under {_ENOUGH_SUPPORT} passages."
        if agreement[index] < _LEAST_AGREEMENT and labels.anchoring[index] < 0.5:
            strays = [t for t in terms if near_support[t, index] < _LEAST_AGREEMENT * reach[t]]
            spelled = ", ".join(vocabulary.terms[term] for term in candidates.ids[strays[:5]])
            evidence = f" These terms stray from it: {spelled}." if strays else ""
            yield "drift", f"Most of its documents are not those nearest to its name.{evidence}"

    return [
        [TopicWarning(kind, reason, REMEDIES[kind]) for kind, reason in signs(index, terms)]
        for index, terms in enumerate(lists)
    ]
