"""Faults that users report against other topic tools."""

import re
import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from sklearn.feature_extraction.text import CountVectorizer

import seanmf_jax
from seanmf_jax import lmnn
from seanmf_jax.factorisation.restarts import TooManyTopicsError
from seanmf_jax.matrices import sample
from seanmf_jax.topics.trainer import fill_every_topic
from topic_core import InputError, build_corpus, limits
from topic_core.metrics import nmi


def test_repeats_are_labelled_and_change_nothing(planted, fitted):
    texts = planted[0]
    result = seanmf_jax.fit([*texts, *[texts[5]] * 2000, *texts[:50]], 4)
    assert result.topics == fitted.topics
    assert result.labels == [*fitted.labels, *[fitted.labels[5]] * 2000, *fitted.labels[:50]]
    assert "not learned from: 2,050" in result.describe()


@pytest.mark.parametrize(
    "form",
    [
        "{} - Newswire",
        "{} | Acme Forums",
        "Forwarded message: {}",
        "{} Sent from my phone",
        "{} This email is confidential and intended solely for the addressee",
    ],
)
def test_boilerplate_gets_no_topic(planted, fitted, form):
    texts = [form.format(text) if row % 3 == 0 else text for row, text in enumerate(planted[0])]
    result = seanmf_jax.fit(texts, 4)
    assert set(result.terms) <= {term for text in planted[0] for term in text.split()}
    assert nmi(result.labels, planted[1]) == pytest.approx(1)
    word = form.lower().strip("{}").split()[-1].strip(":")
    assert word in result.notes[-1]
    assert word in seanmf_jax.fit(texts, 4, skip_boilerplate=False).terms


def test_wording_that_tells_the_subject_is_not_boilerplate(planted):
    tagged = [f"{theme}: {text}" for text, theme in zip(*planted, strict=True)]
    assert {"fruit", "river"} <= set(seanmf_jax.fit(tagged, 4).terms)
    forms = ["order a{} arrived late and badly damaged", "invoice b{} was charged twice by mistake"]
    tickets = [form.format(number) for number in range(50) for form in forms]
    assert nmi(seanmf_jax.fit(tickets, 2).labels, [0, 1] * 50) == 1


def test_a_topic_that_leads_no_document_is_given_its_terms():
    documents = scipy.sparse.csr_array(np.float32([[1, 1, 0], [1, 0, 2], [1, 0, 0]]))
    votes = np.float32([[1, 0], [0.9, 0.1], [0.6, 0.4]])
    weights = np.float32([[1, 0], [0.1, 0.2], [0.1, 0.9]])
    assert (documents @ votes).argmax(axis=1).tolist() == [0, 0, 0]
    filled = fill_every_topic(votes, weights, np.ones(2), documents, ())
    assert (documents @ filled).argmax(axis=1).tolist() == [0, 1, 0]
    with pytest.raises(TooManyTopicsError, match="1 of 2 topics"):
        fill_every_topic(votes, weights, np.ones(2), documents, [np.array([2])])


@pytest.mark.parametrize("seed", range(6))
def test_odd_little_corpora_fill_every_topic_with_finite_scores_or_are_refused(seed):
    rng = np.random.default_rng(seed)
    words = [f"w{number}" for number in range(rng.integers(8, 40))] + ["the"]
    texts = [" ".join(rng.choice(words, rng.integers(4))) for _ in range(rng.integers(20, 60))]
    try:
        result = seanmf_jax.fit(texts, 8)
    except InputError as error:
        assert "Lower num_topics" in str(error)
        return
    assert all(result.topics.values())
    assert set(result.labels) - {""} == set(result.topics)
    assert np.isfinite([*result.scores().values(), *result.weights.ravel()]).all()


def test_terms_that_never_occur_score_worst_and_not_nan(fitted):
    scores = fitted.scores(build_corpus(["quite other words"], seanmf_jax.TEXT_SETTINGS))
    assert (scores["npmi"], scores["pmi"]) == (-1, 0)


def test_the_seed_alone_decides(planted):
    first, again, other = (seanmf_jax.fit(planted[0], 6, start="random", seed=n) for n in (1, 1, 2))
    np.testing.assert_array_equal(first.weights, again.weights)
    assert first.topics == again.topics
    assert first.losses[0] != other.losses[0]


def test_a_model_of_counts_predicts_from_counts_once_loaded(planted, fitted, tmp_path):
    vectorizer = CountVectorizer()
    counts = vectorizer.fit_transform(planted[0])
    names = vectorizer.get_feature_names_out()
    result = seanmf_jax.fit(counts, 4, terms=names)
    result.save(tmp_path / "model")
    loaded = seanmf_jax.load(tmp_path / "model")
    assert result.predict(counts) == loaded.predict(counts.toarray()) == result.labels
    np.testing.assert_array_equal(loaded.transform(counts), result.weights)
    assert fitted.predict(counts[:, ::-1], terms=names[::-1]) == fitted.labels
    with pytest.raises(InputError, match="names of its columns"):
        fitted.predict(counts)
    with pytest.raises(InputError, match="a column for each term"):
        loaded.predict(counts[:, 1:])


def test_a_large_corpus_is_sampled_and_all_of_it_labelled(planted, monkeypatch):
    monkeypatch.setattr(sample, "_PART_TOKENS", 500)
    monkeypatch.setattr("topic_core.model_inputs._PART_TOKENS", 500)
    monkeypatch.setattr("topic_core.labelling.reading._PART_TOKENS", 500)
    texts = [*planted[0], "", "rapids river1 river2"]
    result = seanmf_jax.fit(texts, 4, categories="rapids", sample_tokens=1200)
    assert re.search(r"a random 1,(19|20)\d of 3,603 words", result.describe())
    assert nmi(result.labels[:-2], planted[1]) > 0.95
    assert result.labels[-2:] == ["", "rapids"]
    np.testing.assert_array_equal(result.confidence, result.transform(texts).max(axis=1))


def test_each_of_a_few_long_documents_gives_the_sample_a_stretch():
    texts = [" ".join(f"d{row}w{place}" for place in range(1000)) for row in range(5)]
    corpus = build_corpus(texts, seanmf_jax.TEXT_SETTINGS)
    drawn = sample.draw_sample(corpus, seanmf_jax.Config(sample_tokens=1000))
    assert drawn.lengths.tolist() == [200] * 5
    for text, tokens in zip(texts, drawn.tokens.reshape(5, -1), strict=True):
        assert " ".join(corpus.vocabulary.terms[token] for token in tokens) in text


def test_too_many_topics_are_refused_before_the_texts_are_read():
    with pytest.raises(InputError, match="which is the limit"):
        seanmf_jax.fit(map(pytest.fail, ["read"]), limits.TOPICS.most + 1)


@pytest.mark.parametrize("labels", [[0, 1, 2], [0, 0, 0], [0, 0, 1]])
def test_lmnn_takes_labels_with_too_few_members(labels):
    result = lmnn.fit(np.eye(3), labels, lmnn.Config(steps=3))
    assert np.isfinite([*result.metric.ravel(), *result.losses]).all()


def test_lmnn_holds_no_square_of_samples_and_refuses_one_of_features(monkeypatch):
    monkeypatch.setattr("seanmf_jax.lmnn._BLOCK_ENTRIES", 2**15)
    samples, labels = np.random.default_rng(0).random((4000, 2), np.float32), np.arange(4000) % 3
    tracemalloc.start()
    lmnn.prepare(samples, labels, lmnn.Config())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000**2 / 2
    with pytest.raises(InputError, match="1,000,000 features needs about"):
        lmnn.fit(scipy.sparse.eye_array(5, 10**6), range(5))
