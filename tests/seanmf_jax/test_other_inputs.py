import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

import seanmf_jax
from topic_core import build_corpus


def test_a_vectorisers_mapping_names_the_columns_in_their_order(themed):
    vectoriser = CountVectorizer()
    counts = vectoriser.fit_transform(themed.texts[:200])
    by_name = seanmf_jax.fit(counts, 4, terms=vectoriser.get_feature_names_out())
    assert seanmf_jax.fit(counts, 4, terms=vectoriser.vocabulary_).topics == by_name.topics


def test_a_corpus_built_apart_is_weighed_like_its_texts(themed):
    model = seanmf_jax.fit(themed.texts[:200], 4, extra_stop_words=["goal"])
    texts = themed.texts[200:205]
    assert "goal" not in model.terms
    np.testing.assert_array_equal(model.transform(build_corpus(texts)), model.transform(texts))
