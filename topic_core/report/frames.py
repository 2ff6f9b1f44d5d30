"""The findings as columns, for a DataFrame."""

from typing import Any

from topic_core.findings.topics import Findings
from topic_core.findings.view import View


def topic_table(view: View) -> dict[str, Any]:
    """A row for each topic, in the model's order."""
    topics, index = sorted(Findings(view).topics, key=lambda f: f.position), view.documents.index
    return {
        "topic": [f.topic.name for f in topics],
        "documents": [f.size for f in topics],
        "share": [f.share for f in topics],
        **({"labelled": [f.labelled for f in topics]} if view.scoped else {}),
        "terms": [", ".join(f.topic.terms) for f in topics],
        "warnings": [" ".join(f"{w.kind}: {w.reason}" for w in f.warnings) for f in topics],
        "best_rows": [f.best_rows for f in topics],
        **({} if index is None else {"best_index": [index[f.best_rows].tolist() for f in topics]}),
    }


def term_table(view: View) -> dict[str, Any]:
    """A row for each term of each topic."""
    terms = [term for topic in view.topics for term in topic.terms]
    return {
        "topic": [topic.name for topic in view.topics for _ in topic.terms],
        "rank": [rank for topic in view.topics for rank in range(1, len(topic.terms) + 1)],
        "term": terms,
        "strength": [strength for topic in view.topics for strength in topic.strengths],
        "count": view.vocabulary.counts[view.ids(terms)],
    }
