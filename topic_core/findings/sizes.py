"""A topic's size in words: its tally, led by the estimate where checked rows give one."""

from collections.abc import Sequence

import numpy as np

from topic_core.findings.view import View
from topic_core.findings.wording import indented, percent
from topic_core.labelling.counts import count_labels
from topic_core.labelling.documents import Labelling

UNCHECKED = (
    "The counts are tallies of the model's labels, which nobody has checked at random. For "
    "estimates with intervals, fill in to_check.csv and give it as --checked."
)


def describe_sizes(documents: Labelling, noun: str = " documents") -> list[str]:
    _, *columns = count_labels(documents)
    return [
        f"{tally:,}{noun}"
        if np.isnan(estimate)
        else f"about {estimate:,.0f}{noun}, {low:,.0f} to {high:,.0f}; {tally:,} labelled"
        for tally, estimate, low, high in zip(*(column[0] for column in columns), strict=True)
    ]


def count_notes(documents: Labelling) -> list[str]:
    """Return sentences on what the counts leave out, and on how far they have been checked."""
    review, none = documents.review, np.count_nonzero(~documents.is_labelled)
    notes = [f"{none:,} of the {len(documents):,} documents have none of these."] * bool(none)
    if several := np.count_nonzero(np.diff(documents.applies.indptr) > 1):
        notes.append(f"{several:,} have more than one, and count for each.")
    notes = [" ".join(notes)] if notes else []
    if review is None or np.isnan(review.unseen).all():
        return [*notes, UNCHECKED]
    sampled = review.verdicts.random_sample(documents.has_words) & np.isfinite(review.unseen).any(1)
    intervals = (
        f"Estimates and 90% intervals rest on the {sampled.sum():,} that were drawn at random."
    )
    hard = " Rows that were picked to teach are hard ones, so that understates the rest."
    summary = review.summary + hard * bool(sampled.any() and not sampled.all())
    return [*notes, summary, intervals if sampled.any() else UNCHECKED]


def describe_new(view: View, corpus_shares: Sequence[float] | None) -> str:
    """Lay out the topics' sizes in new documents, beside their shares of the model's own corpus."""
    documents, lines = view.documents, [view.notice] if view.notice else []
    estimates = count_labels(documents).estimate[0]
    counts = np.where(np.isnan(estimates), documents.sizes, estimates)
    for index, (topic, size) in enumerate(zip(view.topics, describe_sizes(documents), strict=True)):
        share = percent(counts[index] / max(len(documents), 1))
        before = (
            f", against {percent(corpus_shares[index])} of the model's corpus"
            if corpus_shares
            else ""
        )
        lines.append(f"{topic.title} ({size}): {share}{before}")
        lines += [
            indented(f"! {w}")
            for w in (view.assessments[index].warnings if view.assessments else ())
        ]
    return "\n".join(lines + count_notes(documents))
