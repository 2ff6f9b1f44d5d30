import itertools

import numpy as np
import pytest

from topic_core.arrays.ragged import Ragged
from topic_core.arrays.rows import offsets_of, slices_of
from topic_core.arrays.sampling import sample_rows
from topic_core.arrays.shapes import bucket


@pytest.mark.parametrize("seed", range(5))
def test_ragged_documents_behave_as_lists(seed):
    random = np.random.default_rng(seed)
    lists = [random.integers(9, size=size).tolist() for size in random.integers(12, size=30)]
    ragged = Ragged(np.concatenate(lists).astype(int), offsets_of(list(map(len, lists))), 9)

    def listed(documents):
        return [part.tolist() for part in np.split(documents.tokens, documents.offsets[1:-1])]

    assert listed(ragged.where(ragged.tokens > 4)) == [[t for t in row if t > 4] for row in lists]
    assert listed(ragged.of_terms([7, 2])) == [
        [int(t == 2) for t in row if t in (2, 7)] for row in lists
    ]
    assert listed(Ragged.joined([ragged, ragged.without_empty()])) == lists + list(
        filter(None, lists)
    )
    assert ragged.token_places().tolist() == [at for row in lists for at in range(len(row))]
    counts = [[row.count(term) for term in range(9)] for row in lists]
    assert ragged.document_term().toarray().tolist() == counts
    sizes = [[len(w) for w in np.array_split(row, -(-len(row) // 4))] for row in lists if row]
    assert sorted(ragged.windows(4).lengths) == sorted(itertools.chain(*sizes))


@pytest.mark.parametrize("lengths", [[], [0, 0], [50], [3, 0, 40, 1, 1, 9, 0]])
def test_slices_cover_every_run_once(lengths):
    parts = slices_of(np.array(lengths, int), 5)
    assert parts and [n for part in parts for n in lengths[part]] == lengths
    assert all(sum(lengths[part][:-1]) < 5 for part in parts)


@pytest.mark.parametrize("seed", range(5))
def test_a_sample_fills_its_budget_and_holds_a_rare_group(seed):
    sizes = np.random.default_rng(seed).integers(10, size=2000)
    rows = sample_rows(sizes, 500, seed=seed)
    assert 490 < sizes[rows].sum() <= 500 and sizes[rows].all() and len(set(rows)) == len(rows)
    assert 800 < rows.mean() < 1200 and len(sample_rows(sizes, most_rows=7)) == 7
    rare = np.flatnonzero(sizes)[::100]
    more = sample_rows(sizes, 500, seed=seed, groups=[rare], least_of_group=10)
    assert set(rows) < set(more) <= {*rows, *rare} and np.isin(rare, more).sum() == 10


def test_buckets_are_few_and_pad_little():
    sizes = np.unique(np.geomspace(1, 2**34, 5000).astype(int))
    rounded = np.array([bucket(size) for size in sizes])
    assert (sizes <= rounded).all() and (rounded <= 1.5 * sizes).all()
    assert (rounded <= 1.07 * sizes)[sizes > 2**18].all()
    assert len(set(rounded[sizes <= 2**18])) == 36
