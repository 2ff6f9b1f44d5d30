"""The findings as columns, for a DataFrame."""

from typing import Any

from topic_core.findings.topics import Findings
from topic_core.findings.view import View


def topic_table(view: View) -> dict[str, Any]:
    """A row for each topic, in the model's order."""
    found = sorted(Findings(view).topics, key=lambda finding: finding.position)
    return {
        "topic": [f.topic.name for f in found],
        "documents": [f.size for f in found],
        "share": [f.share for f in found],
        **({} if view.in_scope is None else {"labelled": [f.labelled for f in found]}),
        "terms": [", ".join(f.topic.terms) for f in found],
        "warnings": [" ".join(f"{d.label}: {d.reason}" for d in f.doubts) for f in found],
        "best_rows": [[example.row for example in f.best] for f in found],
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
