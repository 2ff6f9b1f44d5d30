import dataclasses

import numpy as np
import pytest
from scipy.stats import binomtest

from topic_core.labelling.counts import count_labels
from topic_core.labelling.deciding import with_verdicts
from topic_core.labelling.documents import Review
from topic_core.labelling.verdicts import UNKNOWN, Verdicts
from topic_core.report.frames import count_table

NAMES, SIZE = ["common", "overcounted", "rare"], 3000


@pytest.fixture(scope="module")
def corpus(make_labelling):
    """Labels of a good model that has a bias, and the truth."""
    random = np.random.default_rng(0)
    kinds = random.choice(4, SIZE, p=[0.4, 0.2, 0.04, 0.36])
    said = np.where(random.random(SIZE) < 0.06, 1, kinds)
    chances = np.eye(4)[said, :3] * random.uniform(0.85, 1, (SIZE, 1))
    return make_labelling(NAMES, chances), np.eye(4, dtype=np.int8)[kinds, :3]


def checked(labelling, truth, rows, at_random=True):
    rows = np.sort(rows)
    verdicts = Verdicts(rows, truth[rows], np.full(len(rows), at_random))
    return with_verdicts(labelling, Review(verdicts, labelling.probabilities[rows], {"before": 0}))


def samples(count, size):
    random = np.random.default_rng(1)
    return (random.choice(SIZE, size, replace=False) for _ in range(count))


def test_intervals_hold_the_truth_and_are_narrower_than_from_the_rows_alone(corpus):
    labelling, truth = corpus
    real, drawn = truth.sum(0), list(samples(300, 100))
    found = [count_labels(checked(labelling, truth, rows))[2:] for rows in drawn]
    estimate, low, high = np.array(found)[:, :, 0].swapaxes(0, 1)
    covered = ((low <= real) & (real <= high)).mean(0)
    assert covered.min() > 0.85 and covered[:2].max() < 0.99
    assert ((low <= estimate) & (estimate <= high)).all()
    assert labelling.sizes[1] > 1.2 * real[1]
    np.testing.assert_allclose(estimate.mean(0)[:2], real[:2], rtol=0.03)
    # A rare category leans on the model, and so errs far less than its share of the sample does.
    by_sample = np.array([truth[rows, 2].mean() * SIZE for rows in drawn])
    assert abs(estimate[:, 2] - real[2]).mean() < 0.5 * abs(by_sample - real[2]).mean()
    alone = [
        [np.ptp(binomtest(int(n), 100).proportion_ci(0.9, "wilson")) for n in truth[rows].sum(0)]
        for rows in drawn[:30]
    ]
    assert ((high - low).mean(0) < 0.8 * SIZE * np.mean(alone, axis=0)).all()


def test_intervals_hold_the_truth_in_each_group_and_for_a_useless_model(corpus, make_labelling):
    labelling, truth = corpus
    groups = np.where(np.arange(SIZE) % 3 == 0, truth[:, 0], np.arange(SIZE) % 2)
    real = np.array([truth[groups == group].sum(0) for group in (0, 1)])
    for model in (labelling, make_labelling(NAMES, labelling.probabilities[::-1])):
        found = [count_labels(checked(model, truth, r), groups, 2) for r in samples(200, 200)]
        covered = np.mean([(c.low <= real) & (real <= c.high) for c in found], axis=0)
        # A group's sample has about four rows of the rare category.
        assert covered[:, :2].min() > 0.85 and covered[:, 2].min() > 0.78


def test_a_corpus_that_is_all_checked_is_counted_exactly(corpus):
    counts = count_labels(checked(*corpus, np.arange(SIZE)))
    np.testing.assert_allclose(np.vstack(counts[1:]), [corpus[1].sum(0)] * 4)


def test_a_category_that_no_checked_row_has_may_still_have_documents(corpus, make_labelling):
    nothing = np.zeros((SIZE, 3), np.int8)
    counts = count_labels(checked(make_labelling(NAMES, 1.0 * nothing), nothing, np.arange(100)))
    assert not counts.low.any() and (counts.high > 0.02 * SIZE).all()


def test_a_sample_without_errors_leaves_room_on_both_sides(corpus, make_labelling):
    truth = corpus[1]
    counts = count_labels(checked(make_labelling(NAMES, 1.0 * truth), truth, np.arange(100)))
    np.testing.assert_allclose(counts.estimate, counts.documents)
    assert np.min([counts.estimate - counts.low, counts.high - counts.estimate]) > 0.02 * SIZE


def test_there_is_no_interval_without_a_random_sample_of_the_category(corpus):
    labelling, truth = corpus
    for unsampled in (labelling, checked(labelling, truth, np.arange(100), at_random=False)):
        assert np.isnan(count_labels(unsampled)[2:]).all()
    later = np.where([False, False, True], UNKNOWN, truth)
    sampled = checked(labelling, later, np.arange(100))
    assert np.isnan(count_labels(sampled).estimate).tolist() == [[False, False, True]]
    outdated = sampled.review._replace(unseen=np.nan * sampled.review.unseen)
    assert np.isnan(count_labels(dataclasses.replace(sampled, review=outdated))[2:]).all()


def test_the_table_by_group_against_a_loop(corpus):
    labelling, truth = corpus
    several = np.maximum(truth, truth[::-1])
    labelling, groups = checked(labelling, several, np.arange(200)), ["y", "x", None] * 1000
    table, titles = count_table(labelling, groups), [group or "(blank)" for group in groups]
    assert table["group"][::3] == ["", "(blank)", "x", "y"] and table["category"] == NAMES * 4
    for group, name, documents, share, estimate, low, high in zip(*table.values(), strict=True):
        pairs = zip(labelling.categories, titles, strict=True)
        has = [name in own for own, title in pairs if group in ("", title)]
        assert (documents, share) == (sum(has), pytest.approx(np.mean(has)))
        assert 0 <= low <= estimate <= high <= len(has)
