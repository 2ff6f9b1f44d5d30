import jax
import numpy as np
import pytest

from cate_jax import Config, make_stream, sample_batch
from cate_jax.embedding.streams import count_passages
from topic_core import build_corpus
from topic_core.text.passages import Passages


@pytest.fixture(scope="module")
def corpus(themed):
    return build_corpus(themed.texts)


def epoch(stream, number=0):
    steps = stream.extent.steps
    sample = jax.jit(jax.vmap(lambda step: sample_batch(stream, jax.random.key(0), step)))
    return jax.device_get(sample(number * steps + np.arange(steps)))


def test_an_epoch_holds_every_word_once_with_its_document(corpus):
    batches = epoch(make_stream(corpus, Config(subsample=0)))
    slots = batches.slots.reshape(*batches.documents.shape[:2], -1)
    documents = np.take_along_axis(batches.documents, slots, axis=-1).ravel()
    words = batches.words.ravel()
    seen = np.zeros((len(corpus), len(corpus.vocabulary)))
    np.add.at(seen, (documents[words >= 0], words[words >= 0]), 1)
    expected = corpus.document_term().toarray() * ~corpus.vocabulary.is_stop
    np.testing.assert_array_equal(seen, expected)


def test_subsampling_and_negatives_follow_word2vec(corpus):
    stream = make_stream(corpus, Config(subsample=1e-3))
    epochs = [epoch(stream, number) for number in range(3)]
    assert not np.array_equal(epochs[0].words, epochs[1].words)
    counts = corpus.vocabulary.counts * ~corpus.vocabulary.is_stop
    ratio = 1e-3 * len(corpus.tokens) / np.maximum(counts, 1)
    laws = {"words": counts * np.minimum(np.sqrt(ratio) + ratio, 1), "negative_words": counts**0.75}
    for field, law in laws.items():
        ids = np.concatenate([getattr(batches, field).ravel() for batches in epochs])
        seen = np.bincount(ids[ids >= 0], minlength=len(counts))
        expected = 3 * law if field == "words" else law / law.sum() * seen.sum()
        assert (np.abs(seen - expected) <= 5 * np.sqrt(expected)).all()


def test_long_documents_are_cut_and_empty_ones_dropped():
    corpus = build_corpus(["x " * 19, "the " * 9, "", "y " * 35])
    parts = count_passages(corpus, ~corpus.vocabulary.is_stop, length=10)
    passages = Passages.cut(corpus, parts).read()
    assert parts.tolist() == [1, 0, 0, 3]
    assert passages.lengths.tolist() == [19, 11, 12, 12]
    assert "".join(corpus.vocabulary.terms[t] for t in passages.tokens) == "x" * 19 + "y" * 35
