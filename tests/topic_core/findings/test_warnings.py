import dataclasses

import numpy as np

from topic_core.findings.topics import Findings
from topic_core.labelling.deciding import with_verdicts
from topic_core.labelling.documents import Review
from topic_core.labelling.verdicts import parse_verdicts

TERMS = {"cats": ["purr"], "dogs": ["bark"], "cows": ["moo"]}
WEIGHTS = np.eye(3)[np.arange(600) % 3]
TEXTS = [
    f"they would {sound} at the w{row} if it was not there with them and some of us"
    for row, (sound,) in enumerate([*TERMS.values()] * 200)
]


def reasons(view):
    return {(f.topic.name, w.kind): w.reason for f in Findings(view).topics for w in f.warnings}


def with_cats(texts):
    """Put these texts in place of the first ones on cats."""
    changed = list(TEXTS)
    changed[: 3 * len(texts) : 3] = texts
    return changed


def test_a_text_that_fills_a_topic_is_quoted(make_view):
    assert not reasons(make_view(TERMS, with_cats(["no purr heard"] * 3), WEIGHTS))
    found = reasons(make_view(TERMS, with_cats(["no purr heard"] * 100), WEIGHTS))
    assert list(found) == [("cats", "repeated text")]
    assert all(part in found["cats", "repeated text"] for part in ("50%", "“no purr heard”"))


def test_a_language_that_fills_a_topic_is_named(make_view):
    german = [f"ich habe das nicht und wir sind auch purr w{row}" for row in range(100)]
    found = reasons(make_view(TERMS, with_cats(german), WEIGHTS))
    assert list(found) == [("cats", "language")]
    assert all(part in found["cats", "language"] for part in ("50%", "“de”"))


def test_a_tally_outside_its_interval_is_a_miscount(make_view):
    view = make_view(TERMS, TEXTS, WEIGHTS)
    cells = {row: "none" if row % 6 == 0 else list(TERMS)[row % 3] for row in range(120)}

    def checked(at_random):
        review = Review(parse_verdicts(cells, list(TERMS), at_random), WEIGHTS[:120], {})
        return dataclasses.replace(view, documents=with_verdicts(view.documents, review))

    found, smallest = reasons(checked(True)), Findings(checked(True)).topics[-1]
    assert list(found) == [("cats", "miscount")] and "180 have" in found["cats", "miscount"]
    assert smallest.topic.name == "cats" and smallest.interval[1] < 100 < smallest.interval[2]
    assert not reasons(checked(False))


def test_a_count_that_rests_on_low_chances_is_not_to_be_trusted(make_view):
    view = dataclasses.replace(make_view(TERMS, TEXTS, WEIGHTS), scoped=True)
    assert not reasons(view)
    applies = view.documents.applies.copy()
    applies.data[applies.indices == 0] = 0.4
    view = dataclasses.replace(view, documents=dataclasses.replace(view.documents, applies=applies))
    found = reasons(view)
    assert list(found) == [("cats", "unsure")] and "100%" in found["cats", "unsure"]
    assert not reasons(dataclasses.replace(view, scoped=False))
