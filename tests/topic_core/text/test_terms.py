import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer

from topic_core import TextSettings, build_corpus
from topic_core.text.near_duplicates import NearDuplicates
from topic_core.text.tf_idf import document_frequencies, inverse_frequencies, tf_idf


def test_smoothed_tf_idf_is_scikit_learns(themed):
    counts = build_corpus(themed.texts).document_term()
    idf = inverse_frequencies(document_frequencies(counts), counts.shape[0], smoothing=1)
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    np.testing.assert_allclose(tf_idf(counts, idf).toarray(), expected.toarray(), atol=1e-6)


@pytest.mark.parametrize(
    ("loose", "expected"),
    [
        (False, ["cuba", "cuban", "car", "cargo", "bank of japan", "house of lords"]),
        (True, ["cuba", "car", "cargo", "bank of japan", "house of lords"]),
    ],
)
def test_a_list_admits_no_near_duplicate(loose, expected):
    terms = ["cuba", "cuban", "car", "cars", "cargo", "bank of japan", "banks", "house of lords"]
    vocabulary = build_corpus(terms, TextSettings(min_count=1), keep=terms).vocabulary
    listed = NearDuplicates(vocabulary, loose)
    assert [term for term in terms if listed.admit(vocabulary.index[term])] == expected
