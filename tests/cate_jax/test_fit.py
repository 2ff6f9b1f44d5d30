import dataclasses

import jax
import numpy as np
import pytest
from gensim.models import KeyedVectors

import cate_jax
from cate_jax import Config, InputError, fitting
from cate_jax.embedding.word2vec_files import read_pretrained
from topic_core import build_corpus

QUICK = {"progress": False, "encoder": "none", "dimension": 24, "epochs": 8}


def test_each_category_gets_its_own_terms(fitted, themed):
    assert list(fitted.topics) == themed.names
    for name, terms in fitted.topics.items():
        assert len(set(terms)) == 10 and set(terms) <= themed.terms[name.lower()]
    assert not fitted.warnings
    assert fitted.losses[-1] < fitted.losses[0]
    assert f"Football ({fitted.documents.sizes[0]} documents)" in repr(fitted)


def test_vectors_have_unit_length_and_kappa_is_positive(fitted):
    space = fitted.space
    tables = (space.word_vectors[space.trained], space.context_vectors[space.trained])
    for table in (*tables, space.passage_vectors, fitted.category_vectors):
        np.testing.assert_allclose(np.linalg.norm(table, axis=1), 1, atol=1e-4)
    np.testing.assert_array_equal(space.trained, ~fitted.vocabulary.is_stop)
    assert (fitted.vector("Garlic") @ fitted.category_vectors.T).argmax() == 1


def test_coarse_to_fine_bands_rise(fitted):
    bands = fitted.coarse_to_fine("FOOTBALL", bands=3, count=2)
    kappa = [[fitted.specificity(term) for term in band.terms] for band in bands]
    assert [len(own) for own in kappa] == [2, 2, 2]
    assert max(kappa[0]) <= min(kappa[1]) and max(kappa[1]) <= min(kappa[2])


def test_the_seed_decides_the_result_and_empty_documents_do_not(fitted, themed):
    again = cate_jax.fit(["", *themed.texts[:9], None, *themed.texts[9:]], themed.names, **QUICK)
    np.testing.assert_array_equal(again.space.word_vectors, fitted.space.word_vectors)
    assert again.topics == fitted.topics
    labels = fitted.documents.labels
    assert again.documents.labels == ["", *labels[:9], "", *labels[9:]]
    other = cate_jax.fit(themed.texts, themed.names, seed=1, **QUICK)
    assert not np.allclose(other.space.word_vectors, fitted.space.word_vectors, atol=0.1)


def test_a_saved_model_is_the_same_model(fitted, themed, tmp_path):
    fitted.save(tmp_path / "model")
    loaded = cate_jax.load(tmp_path / "model")
    assert (loaded.details, loaded.config) == (fitted.details, fitted.config)
    np.testing.assert_equal(loaded.documents.table(), fitted.documents.table())
    np.testing.assert_equal(loaded.embed(themed.texts[:9]), fitted.embed(themed.texts[:9]))
    assert loaded.remine("sailing, cooking").details == fitted.remine("sailing, cooking").details


def test_one_category_and_titles(themed):
    texts, _ = themed.more(3000, length=8)
    result = cate_jax.fit(build_corpus(texts), "sailing", progress=False, dimension=16)
    assert set(result.topics["sailing"]) <= themed.terms["sailing"]
    assert np.isfinite(result.documents.in_scope).all()


def test_the_papers_algorithm_lists_only_terms_more_specific_than_the_name(themed):
    config = Config.paper(dimension=8, epochs=3, num_terms=3)
    result = cate_jax.fit(themed.texts[:300], themed.names, config, progress=False)
    listed = [term for terms in result.topics.values() for term in terms]
    assert listed and len(set(listed)) == len(listed) <= 9
    assert not result.vocabulary.is_stop[[result.vocabulary.index[t] for t in listed]].any()
    for name, terms in result.remine().topics.items():
        assert all(result.specificity(term) > result.specificity(name) for term in terms)


@pytest.mark.parametrize(
    ("count", "names", "settings", "message"),
    [
        (300, "cooking, astronmy", {}, "Nearest terms: astronomy"),
        (300, "cooking, Cooking", {}, "twice"),
        (6, "the", {}, "too small"),
        (0, "cooking", {}, "empty"),
        (300, "cooking", {"epoch": 3}, "no setting 'epoch'"),
        (300, "cooking", {"window": 0}, "window must be at least 1"),
        (300, "cooking", {"pretrained": "absent.txt"}, "does not exist"),
    ],
)
def test_mistakes_stop_the_run_before_training(
    themed, monkeypatch, count, names, settings, message
):
    monkeypatch.setattr(fitting, "train", lambda *_: pytest.fail("training started"))
    with pytest.raises(InputError, match=message):
        cate_jax.fit(themed.texts[:count], names, progress=False, **settings)


def test_the_pure_functions_train_on_their_own(themed):
    corpus, config = build_corpus(themed.texts), Config(dimension=8)
    stream, key = cate_jax.make_stream(corpus, config), jax.random.key(0)
    terms = np.array([[corpus.vocabulary.index["cooking"]], [corpus.vocabulary.index["sailing"]]])
    parameters = cate_jax.init(key, len(corpus.vocabulary), len(corpus), 2, config)
    state = cate_jax.init_state(parameters, cate_jax.make_optimisers(config, 40))

    def run(counts):
        current = jax.tree.map(np.array, state)
        for count in counts:
            current, _ = cate_jax.train_steps(current, stream, terms, key, count, 40, config=config)
        return current

    whole, halves = run([40]), run([15, 25])
    np.testing.assert_array_equal(whole.parameters.word_vectors, halves.parameters.word_vectors)
    batch = jax.jit(cate_jax.sample_batch)(stream, key, 0)
    loss = jax.jit(lambda parameters: cate_jax.loss(parameters, batch, terms, config))
    assert loss(whole.parameters) < 0.8 * loss(state.parameters)


@pytest.fixture(scope="module")
def exported(fitted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    fitted.export(folder)
    return folder


def test_the_export_has_the_authors_layout_and_opens_in_gensim(fitted, exported):
    vectors = KeyedVectors.load_word2vec_format(exported / "word_vectors.txt")
    np.testing.assert_array_equal(vectors["ice_cream"], fitted.vector("ice cream"))
    topics = (exported / "topics.txt").read_text().splitlines()
    assert topics[2] == "Category (cooking):"
    assert [term.replace("_", " ") for term in topics[3].split()] == fitted.topics["cooking"]
    for name, width in (("category_vectors.txt", 25), ("specificity.txt", 2)):
        count, *lines = (exported / name).read_text().splitlines()
        assert int(count) == len(lines) and {len(line.split()) for line in lines} == {width}


def test_pretrained_vectors_in_any_form_and_dimension(fitted, exported, tmp_path):
    text, wanted = exported / "word_vectors.txt", fitted.space.word_vectors
    KeyedVectors.load_word2vec_format(text).save_word2vec_format(tmp_path / "v.bin", binary=True)
    (tmp_path / "glove.txt").write_text(text.read_text().partition("\n")[2].upper())
    for path in (text, tmp_path / "v.bin", tmp_path / "glove.txt"):
        np.testing.assert_allclose(read_pretrained(path, fitted.vocabulary, 24), wanted, atol=1e-5)
    for dimension in (40, 16):
        table = read_pretrained(text, fitted.vocabulary, dimension)
        assert table.shape[1] == dimension
        reduced = wanted @ np.linalg.svd(wanted)[2][:dimension].T
        reduced /= np.maximum(np.linalg.norm(reduced, axis=1, keepdims=True), 1e-9)
        np.testing.assert_allclose(table @ table.T, reduced @ reduced.T, atol=1e-3)
    for content, message in (("goal 1 2\noven 1\n", "word2vec format"), ("zzz 1 2\n", "none of")):
        (tmp_path / "bad.txt").write_text(content)
        with pytest.raises(InputError, match=message):
            read_pretrained(tmp_path / "bad.txt", fitted.vocabulary, 24)


def test_training_starts_from_pretrained_vectors(fitted, exported, themed):
    config = dataclasses.replace(fitted.config, seed=5, epochs=1)
    space = cate_jax.embed(
        themed.texts, config, pretrained=exported / "word_vectors.txt", progress=False
    )
    assert (space.word_vectors * fitted.space.word_vectors).sum(1)[space.trained].mean() > 0.7
