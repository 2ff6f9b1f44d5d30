import collections
import json
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import seanmf_jax
from topic_core import InputError, build_corpus
from topic_core.metrics import nmi


def theme(term):
    return term.rstrip("0123456789")


def test_planted_topics_are_found(planted, fitted):
    assert nmi(fitted.labels, planted[1]) == pytest.approx(1)
    assert list(fitted.topics) == ["0", "1", "2", "3"]
    for name, terms in fitted.topics.items():
        assert len(terms) == 10
        assert set(map(theme, terms)) == {planted[1][fitted.labels.index(name)]}
    np.testing.assert_allclose(fitted.weights.sum(axis=1), 1, rtol=1e-5)
    assert json.loads(json.dumps(fitted.metrics()))["converged"] is True


@pytest.mark.parametrize("settings", [{"alpha": 0}, {"vote_rounds": 0, "ranking": "weight"}])
def test_other_forms_find_them_too(planted, settings):
    assert nmi(seanmf_jax.fit(planted[0], 4, **settings).labels, planted[1]) > 0.98


def test_empty_documents_keep_their_rows_and_change_nothing(planted, fitted):
    texts = planted[0]
    result = seanmf_jax.fit(["", *texts[:9], None, "of the", *texts[9:]], 4)
    assert result.labels == ["", *fitted.labels[:9], "", "", *fitted.labels[9:]]
    assert result.confidence[0] == 0
    np.testing.assert_array_equal(result.learned.votes, fitted.learned.votes)


@pytest.mark.parametrize("vote_rounds", [0, 30])
def test_a_loaded_model_weighs_new_texts_as_in_training(planted, vote_rounds, tmp_path):
    result = seanmf_jax.fit(planted[0], 4, vote_rounds=vote_rounds)
    result.save(tmp_path / "model")
    model = seanmf_jax.load(tmp_path / "model")
    assert model.topics == result.topics
    np.testing.assert_array_equal(model.transform(planted[0]), result.weights)
    river = result.labels[planted[1].index("river")]
    assert model.predict(["River3 and RIVER7!", "unheard of", ""]) == [river, "", ""]
    assert model.predict(build_corpus(["river3, river7"] * 5)) == [river] * 5


def test_named_topics_come_first_and_the_rest_stay_free(planted):
    result = seanmf_jax.fit(planted[0], 4, categories="Water: river19 | river18, music15")
    assert list(result.topics) == ["Water", "music15", "2", "3"]
    found = [collections.Counter(map(theme, terms)) for terms in result.topics.values()]
    assert found[:2] == [{"river": 10}, {"music": 10}]
    assert [label == "Water" for label in result.labels] == [t == "river" for t in planted[1]]
    assert nmi(result.labels, planted[1]) > 0.98


def test_auto_finds_the_planted_number_and_keeps_the_curve(planted):
    result = seanmf_jax.fit(planted[0], "auto", min_topics=2, max_topics=8)
    assert len(result.topics) == 4
    assert [point["num_topics"] for point in result.metrics()["topic_curve"]] == [2, 3, 4, 5, 6, 8]


def test_the_cut_on_rare_terms_gives_way_in_a_small_corpus(planted):
    assert "once" not in seanmf_jax.fit([*planted[0], "once"], 4).terms
    answers = ["low price", "fair price", "slow delivery", "late delivery"]
    first, second, third, fourth = seanmf_jax.fit(answers, 2).labels
    assert first == second != third == fourth
    with pytest.raises(InputError, match="must be in 3 documents"):
        seanmf_jax.fit(answers, 2, min_documents=3)


def test_a_count_matrix_gives_the_same_topics(planted):
    texts = [" ".join(sorted(text.split())) for text in planted[0]]  # as counts have no order
    vectorizer = CountVectorizer()
    counts = vectorizer.fit_transform(texts)
    result = seanmf_jax.fit(counts, 4, terms=vectorizer.get_feature_names_out())
    from_texts = seanmf_jax.fit(texts, 4)
    assert result.topics == from_texts.topics
    assert result.labels == result.predict(texts) == from_texts.labels


def test_the_authors_files_are_read(tmp_path):
    (tmp_path / "vocab.txt").write_text("ant 1\nbee 3\nunused 0\n")
    (tmp_path / "doc_term_mat.txt").write_text("1 0 1\n\n1\n")
    corpus = seanmf_jax.read_authors_corpus(tmp_path / "doc_term_mat.txt")
    assert corpus.vocabulary.terms == ("bee", "ant")
    assert corpus.document_term().toarray().tolist() == [[2, 1], [0, 0], [1, 0]]
    with pytest.raises(InputError, match="Line 2 of the corpus holds '3'"):
        seanmf_jax.corpus_from_numbers(["0", "1 3"], tmp_path / "vocab.txt")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            {"num_topics": 89},
            "Cannot find 89 topics in 600 distinct usable documents with 88 terms",
        ),
        (
            {"texts": ["ant bee cat dog eel"] * 3},
            "Cannot find 4 topics in 1 distinct usable documents",
        ),
        ({"texts": ["it is what it is", "and 42"] * 5}, "every word is a stop word"),
        ({"num_topics": 0}, "num_topics must be"),
        ({"num_topics": "many"}, "num_topics must be"),
        ({"alpha": -1}, "alpha must be"),
        ({"alhpa": 1}, "no setting 'alhpa'"),
        ({"num_topics": 1, "categories": "fruit1, river1"}, "make it 2 or more"),
        ({"categories": "absent"}, "does not occur"),
        ({"refine": True, "metric": "full", "metric_memory": 0.001}, "A full L for 600"),
        ({"texts": build_corpus(["ant bee"] * 5), "min_count": 2}, "its own min_count"),
        ({"texts": np.eye(2), "terms": ["ant", "bee"], "phrases": True}, "already counted"),
        ({"texts": scipy.sparse.eye_array(5)}, "names of its columns"),
        ({"texts": np.eye(5), "terms": list("abc")}, "there are 3 terms"),
        ({"texts": np.eye(2), "terms": ["ant", "ant"]}, "listed twice"),
        ({"texts": TfidfVectorizer().fit_transform(["aa bb"]), "terms": list("ab")}, "counts"),
    ],
)
def test_mistakes_are_refused_before_any_matrix_is_built(planted, arguments, message, monkeypatch):
    monkeypatch.delattr("seanmf_jax.fitting.build_matrices")
    with pytest.raises(InputError, match=message):
        seanmf_jax.fit(**{"texts": planted[0], "num_topics": 4} | arguments)


def test_settings_are_read_without_jax():
    code = "import sys, seanmf_jax; seanmf_jax.Config(); sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
