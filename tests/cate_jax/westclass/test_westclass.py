import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.stats

from cate_jax import westclass
from cate_jax.embedding.word2vec_files import write_vectors
from cate_jax.westclass.inputs import align, pad_documents
from cate_jax.westclass.network import max_convolution
from topic_core import InputError, TextSettings, build_corpus

SMALL = westclass.Config(pseudo_documents=100, nearest_words=10, batch_size=32, max_refreshes=5)


def unit_vectors(count, dimension, seed=0):
    vectors = np.random.default_rng(seed).normal(size=(count, dimension)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_the_convolution_and_its_gradient_match_a_plain_one():
    random = np.random.default_rng(0)
    vectors, kernel = unit_vectors(30, 6), random.normal(size=(3, 6, 5)).astype(np.float32)
    lengths = np.array([0, 1, 9, *random.integers(10, size=40)])
    documents = np.where(np.arange(9) < lengths[:, None], random.integers(30, size=(43, 9)), -1)
    weights = random.normal(size=(43, 5))

    def plain(kernel, vectors, documents):
        text = jnp.pad(vectors[documents] * (documents >= 0)[..., None], ((0, 0), (0, 3), (0, 0)))
        return jax.lax.conv(text.transpose(0, 2, 1), kernel.T, (1,), "VALID").max(-1)

    def value_and_gradient(convolve):
        value, back = jax.vjp(lambda k: convolve(k, jnp.asarray(vectors), documents), kernel)
        return value, *back(jnp.float32(weights))

    found, expected = jax.jit(lambda: [*map(value_and_gradient, (max_convolution, plain))])()
    np.testing.assert_allclose(found[0], expected[0], atol=1e-5)
    np.testing.assert_allclose(found[1], expected[1], atol=1e-4)


@pytest.mark.parametrize("kappa", [5.0, 80.0, 5000.0])
def test_vmf_samples_and_fits_match_scipy(kappa):
    direction = unit_vectors(1, 20)[0]
    sample = jax.jit(westclass.sample_vmf, static_argnums=3)
    drawn = sample(jax.random.key(0), direction, kappa, 3000)
    exact = direction / np.linalg.norm(direction.astype(float))
    reference = scipy.stats.vonmises_fisher(exact, kappa, seed=0).rvs(3000)
    for axis in (direction, np.eye(20)[0]):
        assert scipy.stats.ks_2samp(drawn @ axis, reference @ axis).pvalue > 0.001
    if kappa < 1000:
        mean, concentration = scipy.stats.vonmises_fisher.fit(reference)
        found = westclass.fit_vmf(jnp.asarray(reference))
        np.testing.assert_allclose(found[0], mean, atol=1e-4)
        np.testing.assert_allclose(found[1], concentration, rtol=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_keywords_grow_until_two_categories_would_share_one(seed):
    vectors = unit_vectors(200, 8, seed)
    ranked = [sorted(range(200), key=lambda w: -vectors[w] @ name) for name in vectors[:3]]
    size = max(t for t in range(200) if len({w for r in ranked for w in r[:t]}) == 3 * t)
    assert westclass.expand_keywords(vectors[:3], vectors).tolist() == [r[:size] for r in ranked]


def test_pseudo_documents_mix_their_theme_with_the_background():
    centres = np.repeat(np.eye(8, dtype=np.float32)[:3], [10, 10, 2], axis=0)
    vectors = centres + 0.05 * unit_vectors(22, 8)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    counts = np.array([0] * 20 + [3, 1], np.float32)
    keywords = np.arange(20).reshape(2, 10)
    words, labels = westclass.sample_documents(
        jax.random.key(0), keywords, vectors, counts, 50, SMALL
    )
    shares = [np.bincount(w, minlength=22) / w.size for w in np.reshape(words, (2, -1))]
    expected = np.hstack([np.repeat(0.08 * np.eye(2), 10, axis=1), [[0.15, 0.05]] * 2])
    np.testing.assert_allclose(shares, expected, atol=0.02)
    np.testing.assert_allclose(labels, np.repeat([[0.9, 0.1], [0.1, 0.9]], 100, 0), rtol=1e-6)


def test_targets_are_squared_and_balanced():
    found = westclass.sharpen(np.array([[0.9, 0.1], [0.6, 0.4]]))
    weights = np.array([[0.81 / 1.5, 0.01 / 0.5], [0.36 / 1.5, 0.16 / 0.5]])
    np.testing.assert_allclose(found, weights / weights.sum(1, keepdims=True), rtol=1e-6)


def test_batches_hold_every_document_as_it_was():
    corpus = build_corpus(
        ["ant the bee cow", "", "the", "cow", "bee ant"], TextSettings(min_count=1)
    )
    rows = np.where(corpus.vocabulary.is_stop, -1, np.arange(4))
    documents = pad_documents(corpus, rows, 2)
    assert documents.tolist() == [[0, 1], [-1, -1], [-1, -1], [2, -1], [1, 0]]
    batches = westclass.make_batches(documents, np.array([3, 0, 4, 2, 1]), 2)
    assert batches.rows.tolist() == [[3, 0], [4, 2], [1, 3]]
    for rows, terms, local in zip(*map(np.asarray, batches), strict=True):
        np.testing.assert_array_equal(np.where(local < 0, -1, terms[local]), documents[rows])


@pytest.fixture(scope="module")
def trained(themed, fitted):
    return westclass.fit([*themed.texts, ""], list(themed.terms), fitted, SMALL, progress=False)


def test_fit_labels_old_and_new_documents(trained, themed):
    assert np.mean(np.array(trained.labels[:-1]) == themed.themes) > 0.95
    assert trained.labels[-1] == ""
    assert trained.converged
    texts, themes = themed.more(100, seed=1, length=400)
    labels = trained.predict([*texts, *themed.texts[:50], None])
    assert np.mean(np.array(labels[:100]) == themes) > 0.9
    assert labels[100:] == [*trained.labels[:50], ""]


def test_self_training_sharpens_and_a_seed_decides_the_result(trained, themed, fitted):
    def again(**changes):
        arguments = ([*themed.texts, ""], list(themed.terms), fitted, SMALL)
        return westclass.fit(*arguments, progress=False, **changes).probabilities

    np.testing.assert_array_equal(again(), trained.probabilities)
    assert again(max_refreshes=0).max(1).mean() < trained.probabilities.max(1).mean()


def test_copies_are_labelled_and_teach_nothing(trained, themed, fitted):
    texts = [*themed.texts, themed.texts[0]]
    with_copy = westclass.fit(texts, list(themed.terms), fitted, SMALL, progress=False)
    np.testing.assert_array_equal(with_copy.probabilities[:-1], trained.probabilities[:-1])
    assert with_copy.labels[-1] == with_copy.pretrained_labels[-1] == themed.themes[0]


def test_a_file_and_a_matrix_give_the_vectors_of_the_result(themed, fitted, tmp_path):
    space, terms = fitted.space, np.array(fitted.vocabulary.terms)
    write_vectors(tmp_path / "w.txt", terms[space.trained], space.word_vectors[space.trained], True)
    for vectors in (tmp_path / "w.txt", 3 * space.word_vectors, space):
        corpus, table = align(space.corpus, vectors, ["cooking"], 24)
        assert corpus.vocabulary.terms == fitted.vocabulary.terms
        np.testing.assert_allclose(table, space.word_vectors, atol=1e-5)


def test_a_phrase_without_a_vector_takes_after_its_words(tmp_path):
    (tmp_path / "w.txt").write_text("sea 2 0\nlion 0 1\n")
    corpus, table = align(["sea lion", "sea", "lion"] * 5, tmp_path / "w.txt", ["sea lion"], 2)
    np.testing.assert_allclose(table[corpus.vocabulary.index["sea lion"]], 0.5**0.5, rtol=1e-6)


def test_bad_input_is_refused(themed, fitted):
    corpus, vectors = fitted.space.corpus, fitted.space.word_vectors
    without = vectors * (np.array(fitted.vocabulary.terms) != "cooking")[:, None]
    for arguments, message in [
        ((corpus, ["cooking"], vectors), "two names"),
        ((corpus, ["cooking", "zzz"], vectors), "does not occur"),
        ((corpus, themed.names, without), "no word vector for 'cooking'"),
        ((corpus, themed.names, vectors[1:]), "a row for each"),
        ((corpus, themed.names, vectors * np.nan), "NaN"),
        ((themed.texts, themed.names, vectors), "topic_core.Corpus"),
        ((["zzz"], themed.names, fitted), "No document"),
    ]:
        with pytest.raises(InputError, match=message):
            westclass.fit(*arguments)
    with pytest.raises(InputError, match="no setting 'epochs'"):
        westclass.fit(corpus, themed.names, vectors, epochs=1)
