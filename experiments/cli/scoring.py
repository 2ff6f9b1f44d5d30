"""Score a run's labels against the known ones."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse

from topic_core.arrays.rows import indicator_columns
from topic_core.categories.mentions import keyword_terms
from topic_core.categories.names import label_key, parse_entries
from topic_core.columns import encode_column
from topic_core.errors import InputError
from topic_core.findings.view import View
from topic_core.metrics import f1_scores, label_set_scores, nmi
from topic_core.model_inputs import new_corpora


def score_view(view: View, truth: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """Return the scores against known labels, and sentences that say what they are of.

    Checked rows are left out, as the model was told their categories.
    """
    documents, scored = view.documents, np.ones(len(truth), bool)
    scored[documents.review.verdicts.rows if documents.review else []] = False
    # A topic that only has a number is left out: topic 1 has nothing to do with the label 1.
    named = [index for index, topic in enumerate(view.topics) if not topic.numbered]
    names = [view.topics[index].name for index in named]
    nearest, labels = (list(itertools.compress(c, scored)) for c in (documents.nearest, truth))
    scores, known = label_scores(nearest, labels, names), _known_table(labels, names)
    present, lines = known.sum(axis=0) > 0, []
    if present.any():
        given = (documents.applies[:, named].astype(bool), _keyword_search(view, named))
        ours, search = (label_set_scores(t[scored][:, present], known[:, present]) for t in given)
        scores |= ours | {f"keyword_{name}": score for name, score in search.items()}
        rows = "rows" if scored.all() else "unchecked rows"
        lines.append(
            f"Each category as a yes or no, on all {len(labels):,} {rows}: "
            f"F1 {ours['f1']:.3f}, count error {ours['count_error']:.3f}. A search for the names' "
            f"words has {search['f1']:.3f} and {search['count_error']:.3f}."
        )
    if "macro_f1" in scores:
        rows = scores["documents_labelled_with_a_name"]
        lines.append(
            f"The nearest category, on the {rows:,} rows whose label is one name: macro_f1 "
            f"{scores['macro_f1']:.3f}, micro_f1 {scores['micro_f1']:.3f}."
        )
    if unmatched := list(itertools.compress(names, ~present)):
        lines.append(
            f"No document has the label {' or '.join(map(repr, unmatched[:10]))}, so F1 leaves it "
            f'out. Map labels to names, as in --label_values="{unmatched[0]}: label | other label".'
        )
    return scores, lines


def _known_table(labels: Sequence[str], names: Sequence[str]) -> scipy.sparse.csr_array:
    """Return documents x names. A label that is none of the names means no category."""
    places, (codes, distinct) = (
        {label_key(name): at for at, name in enumerate(names)},
        encode_column(labels),
    )
    keys = ({label_key(label), *map(label_key, label.split("|"))} for label in distinct.to_pylist())
    groups = [np.array([places[key] for key in parts & places.keys()], int) for parts in keys]
    return indicator_columns(groups, len(names)).T.tocsr()[codes].astype(bool)


def _keyword_search(view: View, topics: Sequence[int]) -> scipy.sparse.csr_array:
    """Return documents x topics: whether it has a word of the topic's name or seeds."""
    typed = (list(view.topics[index].mentions) or [view.topics[index].name] for index in topics)
    table = indicator_columns(keyword_terms(view.vocabulary, typed), len(view.vocabulary))
    parts = new_corpora(
        view.texts if view.corpus is None else view.corpus, None, (), view.vocabulary
    )
    return scipy.sparse.vstack([part.entries() @ table for part in parts], "csr").astype(bool)


def label_scores(
    predicted: Sequence[Any], truth: Sequence[str], names: Sequence[str]
) -> dict[str, Any]:
    """Return NMI over the labelled documents, and F1 over those whose label is one of `names`."""
    pairs = [
        (label_key(said), label_key(real)) for said, real in zip(predicted, truth, strict=True)
    ]
    labelled = [(said, real) for said, real in pairs if real]
    wanted = set(map(label_key, names))
    named = [(said, real) for said, real in labelled if real in wanted]
    scores: dict[str, Any] = {"labelled_documents": len(labelled)}
    if labelled:
        scores["nmi"] = nmi(*zip(*labelled, strict=True))
    if named:
        scores |= {"documents_labelled_with_a_name": len(named)}
        scores |= f1_scores(*zip(*named, strict=True))
    return scores


def named_labels(labels: Sequence[str], label_values: str) -> list[str]:
    """Replace labels by the names that they count as: `"britain: uk, oil: crude | nat-gas"`.

    A label may have several values, joined by `|`.
    """
    values = {label: set(map(label_key, label.split("|"))) - {""} for label in set(labels)}
    present = set().union(*values.values())
    names: dict[str, str] = {}
    for entry in parse_entries(label_values):
        if present.isdisjoint(map(label_key, entry.terms)):
            raise InputError(
                f"No document has a label that --label_values gives for {entry.name!r}. "
                f"The labels include: {', '.join(sorted(present)[:20])}."
            )
        for value in entry.seeds:
            if names.setdefault(label_key(value), entry.name) != entry.name:
                raise InputError(f"--label_values gives the label {value!r} to two categories.")
    names = {label_key(name): name for name in names.values()} | names
    named = {
        label: "|".join(
            dict.fromkeys(names.get(label_key(v), v) for v in label.split("|") if v.strip())
        )
        for label in values
    }
    return [named[label] for label in labels]
