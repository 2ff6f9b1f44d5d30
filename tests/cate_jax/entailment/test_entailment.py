import statistics
import sys

import numpy as np
import openpyxl
import pytest
import scipy.sparse
import scipy.stats

from cate_jax import Config, entailment
from cate_jax.embedding.specificity import count_contexts
from topic_core import InputError

PAIRS = [("dog", "animal"), ("café", "building"), ("rose", "plant")]


@pytest.mark.parametrize(
    "text",
    [
        "hyponym\thypernym\ndog\tanimal\ncafé\tbuilding\nrose\tplant\n",
        "dog,animal\r\n\r\ncafé, building\r\n,\r\nrose,plant",
        "My pairs\n\nHypernym;Note; HYPONYM \nanimal;x;dog\nbuilding;;café\nplant;y;rose\n",
        "general,specific\nanimal,dog\nbuilding,café\nplant,rose\n",
        "My pairs\nword1,word2\ndog,animal\nword1,word2\ncafé,building\nrose,plant\n",
        "# a comment, with a comma\ndog  animal\ncafé building\nrose plant\n",
        "My pairs\nhyponym hypernym\ndog animal\ncafé building\nrose plant\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_pairs_are_read_as_people_save_them(text, encoding, tmp_path):
    (tmp_path / "pairs.txt").write_bytes(text.encode(encoding))
    assert entailment.read_pairs(tmp_path / "pairs.txt") == PAIRS


def test_pairs_are_read_from_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["My pairs"], [], ["Hyponym", "Hypernym"], *PAIRS]:
        book.active.append(row)
    book.save(tmp_path / "pairs.xlsx")
    assert entailment.read_pairs(tmp_path / "pairs.xlsx") == PAIRS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no word pairs"),
        ("hyponym,hypernym\n", "holds no word pairs"),
        ("dog,animal\nrose,\ncat,pet\n", "'rose'.*not a pair"),
        ("word1,word2,label\ndog,car,False\n", "'False'.*not a pair"),
        ("dog\nanimal\n", "not a pair"),
    ],
)
def test_a_file_that_is_not_pairs_is_refused(text, message, tmp_path):
    (tmp_path / "pairs.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        entailment.read_pairs(tmp_path / "pairs.csv")


@pytest.mark.parametrize("top", [1, 3, 50])
def test_slqs_matches_its_definition(top):
    random = np.random.default_rng(top)
    counts = np.triu(random.integers(1, 40, (12, 12)) * (random.random((12, 12)) < 0.6), 1)
    counts = np.pad(counts + counts.T, (0, 1))
    expected = []
    for row in counts[:-1]:
        information = {
            c: n * np.log(n * counts.sum() / row.sum() / counts[c].sum())
            for c, n in enumerate(row)
            if n
        }
        best = sorted((c for c in information if information[c] > 0), key=information.get)[-top:]
        expected.append(statistics.median(scipy.stats.entropy(counts[c]) for c in best))
    found = entailment.context_entropy(scipy.sparse.csr_array(counts), np.arange(13), top)
    np.testing.assert_allclose(found, [*expected, np.nan])


def test_ties_and_missing_words_are_never_right(fitted):
    pairs = [("World_Cup", "barm"), ("barm", "keel"), ("keel", "Keel"), ("zzz", "keel")]
    found = entailment.compare(fitted, [*pairs, ("keel", "the")], vec_norm=False)
    assert found.more_general() == ["barm", "barm", "", "", ""]
    assert found.coverage == 3 / 5
    assert found.accuracy["kappa"] == 1 / 3
    assert all(not verdicts[2:].any() for verdicts in found.verdicts.values())
    assert found.table()["first_kappa"][2:4].tolist() == [fitted.specificity("keel"), None]


def test_each_baseline_points_the_way_that_it_is_defined(fitted):
    space = fitted.space
    terms = np.flatnonzero(space.trained)[::7]
    pairs = [(space.vocabulary.terms[terms[0]], space.vocabulary.terms[t]) for t in terms[1:]]
    found = entailment.compare(fitted, pairs)
    vectors = entailment.skip_gram_vectors(space.passages.read(), space.trained, fitted.config)
    norms, counts = np.linalg.norm(vectors[terms], axis=1), space.vocabulary.counts[terms]
    np.testing.assert_array_equal(found.verdicts["vec_norm"], np.sign(norms[0] - norms[1:]))
    np.testing.assert_array_equal(found.verdicts["frequency"], np.sign(counts[1:] - counts[0]))
    np.testing.assert_array_equal(vectors.any(1), space.trained)
    other = entailment.skip_gram_vectors(
        space.passages.read(), space.trained, Config(dimension=24, seed=1)
    )
    assert not np.allclose(other, vectors)
    entropy = entailment.context_entropy(
        count_contexts(space.passages.read(), space.trained, 2), terms
    )
    np.testing.assert_array_equal(found.verdicts["slqs"], np.sign(1 - entropy[0] / entropy[1:]))


def test_vec_norm_is_skipped_with_its_reason_without_gensim(fitted, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    found = entailment.compare(fitted, [("keel", "barm")])
    assert list(found.accuracy) == ["kappa", "frequency", "slqs"]
    assert "skipped: it needs gensim" in str(found)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [([], "No word pairs"), (("ox", "cow"), "two words"), ([("zzz", "keel")], "lacks .'zzz'.")],
)
def test_bad_pairs_are_refused(fitted, pairs, message):
    with pytest.raises(InputError, match=message):
        entailment.compare(fitted, pairs)
