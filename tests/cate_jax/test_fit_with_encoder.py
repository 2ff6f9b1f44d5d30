"""CatE with an encoder: names that the text never uses, and models that remember the weights."""

import json
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest

import cate_jax
from cate_jax import InputError
from experiments import apply, ask, run
from topic_core import Category, build_corpus, parse_categories
from topic_core.encoder import SentenceEncoder, hub, load_encoder
from topic_core.encoder.choosing import default_encoder

QUICK = {"progress": False, "dimension": 24, "epochs": 8}
NAMES = ["soccer", "cuisine", "space", "boats"]


@pytest.fixture(scope="module")
def encoded(themed, tiny_encoder):
    return cate_jax.fit(themed.texts, NAMES, encoder=tiny_encoder, **QUICK)


@pytest.fixture
def read(monkeypatch):
    """The texts that any of our encoders is given from now on."""
    texts, original = [], SentenceEncoder._encode

    def recorded(self, given, prompt):
        texts.extend(given)
        return original(self, given, prompt)

    monkeypatch.setattr(SentenceEncoder, "_encode", recorded)
    return texts


class Bag:
    """An encoder of the user's own."""

    def __init__(self, folder):
        self.inner = load_encoder(folder)

    def encode(self, texts):
        return (3 * self.inner.encode(texts)).tolist()


def accuracy(labels, themes, themed):
    return np.mean([a == themed.synonyms[b] for a, b in zip(labels, themes, strict=True)])


def test_names_that_never_occur_get_their_documents_and_terms(encoded, themed):
    assert accuracy(encoded.documents.labels, themed.themes, themed) > 0.98
    for theme, name in themed.synonyms.items():
        terms = encoded.topics[name]
        assert len(terms) == 10 and set(terms) <= themed.terms[theme] | {theme}
    texts, themes = themed.more(200, seed=1)
    assert accuracy(encoded.predict(texts).labels, themes, themed) > 0.98
    assert not encoded.warnings and not encoded.notice


def test_predict_and_documents_agree(encoded, themed):
    again = encoded.predict(iter(themed.texts[::-7]))
    assert again.labels == encoded.documents.labels[::-7]
    assert again.terms == encoded.documents.terms[::-7]
    np.testing.assert_allclose(again.in_scope, encoded.documents.in_scope[::-7], atol=1e-3)
    assert encoded.predict([]).labels == []
    assert encoded.predict([None, "", "cuisine"]).labels == ["", "", "cuisine"]


def test_a_description_or_an_absent_seed_gives_a_label_its_meaning(encoded, themed):
    named = {"A": {"description": "soccer"}, "B": ["cuisine"], "space": [], "boats": []}
    result = encoded.remine(named)
    expected = {"soccer": "A", "cuisine": "B"}
    renamed = [expected.get(label, label) for label in encoded.documents.labels]
    assert np.mean(np.array(renamed) == result.documents.labels) > 0.98
    assert result.warnings["B"][0].startswith("absent seed: 'cuisine' does not occur")


def test_asking_again_reads_only_the_new_names(encoded, themed, tmp_path, read):
    encoded.save(tmp_path / "model")
    loaded = cate_jax.load(tmp_path / "model")
    assert loaded.remine().details == encoded.details
    assert loaded.documents.labels == encoded.documents.labels and not read
    assert loaded.remine(drop="boats", add="mast").topics["mast"] and read
    assert not set(read) & set(themed.texts) and len(read) < 100


def test_a_tree_of_names_that_never_occur(encoded, themed):
    tree = encoded.mine_tree("outdoors > soccer, outdoors > boats, cuisine, space")
    leaves = [label.rpartition(" > ")[2] for label in tree.labels]
    assert accuracy(leaves, themed.themes, themed) > 0.95


def test_a_large_corpus_is_read_by_vocabulary_and_sample(themed, tiny_encoder, tmp_path, read):
    result = cate_jax.fit(themed.texts, NAMES, encoder=tiny_encoder, encoder_bytes=40_000, **QUICK)
    assert 0 < len(set(read) & set(themed.texts)) < 60 and sum(map(len, read)) < 40_000
    assert "of the documents" in repr(result)
    read.clear()
    texts, themes = themed.more(200, seed=1)
    assert accuracy(result.predict(texts).labels, themes, themed) > 0.98 and not read


def test_a_model_refuses_other_weights_by_name(themed, make_encoder, tmp_path):
    folder = make_encoder(tmp_path / "mine")
    result = cate_jax.fit(themed.texts, NAMES, encoder=str(folder), **QUICK)
    result.save(tmp_path / "model")
    shutil.copytree(folder, tmp_path / "moved")
    make_encoder(folder, seed=1)
    with pytest.raises(InputError, match=r"fitted with the encoder .*mine.*other weights"):
        cate_jax.load(tmp_path / "model").predict(["oven"])
    with pytest.raises(InputError, match="cannot do without it"):
        cate_jax.load(tmp_path / "model", "none")
    moved = cate_jax.load(tmp_path / "model", encoder=tmp_path / "moved")
    assert moved.predict(["oven"]).labels == ["cuisine"]


def test_any_object_with_encode_will_do(encoded, themed, tiny_encoder, make_encoder, tmp_path):
    column = pd.Series(themed.texts, index=range(len(themed.texts), 0, -1))
    result = cate_jax.fit(column, NAMES, encoder=Bag(tiny_encoder), **QUICK)
    assert result.documents.labels == encoded.documents.labels
    result.save(tmp_path / "model")
    with pytest.raises(InputError, match=r"a Bag object.*encoder="):
        cate_jax.load(tmp_path / "model").predict(["oven"])
    with pytest.raises(InputError, match="other weights"):
        cate_jax.load(tmp_path / "model", Bag(make_encoder(tmp_path / "other", seed=1)))
    loaded = cate_jax.load(tmp_path / "model", Bag(tiny_encoder))
    assert loaded.predict(["oven"]).labels == ["cuisine"]
    assert pickle.loads(pickle.dumps(encoded)).predict(["oven"]).labels == ["cuisine"]


def test_the_users_own_vectors(encoded, themed, tiny_encoder, read):
    vectors = load_encoder(tiny_encoder).encode(themed.texts)
    read.clear()
    result = cate_jax.fit(themed.texts, NAMES, encoder=tiny_encoder, vectors=vectors, **QUICK)
    assert result.topics == encoded.topics and len(set(read) & set(themed.texts)) < 30

    alone = cate_jax.fit(themed.texts, list(themed.synonyms), vectors=vectors, **QUICK)
    assert alone.predict(themed.texts[:50], vectors[:50]).labels == themed.themes[:50]
    with pytest.raises(InputError, match="Give vectors="):
        alone.predict(["oven"])
    for wrong, message in (
        (vectors[1:], "shape"),
        (vectors * np.nan, "NaN"),
        (vectors[::-1], "does not give these vectors"),
    ):
        with pytest.raises(InputError, match=message):
            cate_jax.fit(themed.texts, NAMES, encoder=tiny_encoder, vectors=wrong, **QUICK)


@pytest.mark.parametrize("given", [iter, build_corpus, lambda texts: build_corpus(iter(texts))])
def test_texts_in_any_form_reach_the_encoder(given, encoded, themed, tiny_encoder):
    result = cate_jax.fit(given(themed.texts), NAMES, encoder=tiny_encoder, **QUICK)
    assert result.topics == encoded.topics
    assert result.predict(themed.texts[:20]).labels == result.documents.labels[:20]


def test_an_encoder_that_was_named_must_be_had(themed):
    for encoder, message in (("own/absent", "cannot be had"), (np.ones((3, 3)), "vectors=")):
        with pytest.raises(InputError, match=message):
            cate_jax.fit(themed.texts, themed.names, encoder=encoder, **QUICK)


def test_without_an_encoder_an_unknown_name_is_flagged_and_empty(fitted, themed):
    result = fitted.remine([*themed.names, "boats"])
    assert not result.documents.sizes[-1] and not result.topics["boats"]
    assert "named in only 0" in result.warnings["boats"][0]
    described = fitted.remine([*themed.names, Category("boats", description="A mast and a keel")])
    assert set(described.topics["boats"]) <= themed.terms["sailing"] | {"sailing"}
    assert described.documents.sizes[-1] > 250
    with pytest.raises(InputError, match="With an encoder, a name need not occur"):
        fitted.remine("boats, soccer")


def test_every_output_opens_by_saying_that_the_default_encoder_is_missing(themed, tmp_path, capsys):
    with pytest.warns(UserWarning, match="without an encoder"):
        result = cate_jax.fit(themed.texts, themed.names, **QUICK)
    notice = "Fitted without an encoder"
    assert repr(result).startswith(notice) and notice in result._repr_html_()

    (corpus := tmp_path / "docs.txt").write_text("\n".join(themed.texts))
    model, settings = f"--model={tmp_path}/0/model", ["--dimension=24", "--epochs=8"]
    commands = [
        (run, [f"--corpus={corpus}", "--categories=football,cooking", *settings]),
        (apply, [model, f"--corpus={corpus}"]),
        (ask, [model, "--add=sailing"]),
        (ask, [model, "--tree=outdoors > football, outdoors > sailing, cooking"]),
    ]
    for number, (command, flags) in enumerate(commands):
        command.main([*flags, f"--output={tmp_path}/{number}"])
        assert capsys.readouterr().out.startswith(notice)
        metrics = json.loads((tmp_path / f"{number}/metrics.json").read_text())
        assert next(iter(metrics.values())).startswith(notice)
        page = (tmp_path / f"{number}/report.html").read_text(encoding="utf-8")
        assert page.index(notice) < page.index("<h1>")


def test_the_commands_with_an_encoder_and_descriptions(themed, tiny_encoder, tmp_path, capsys):
    (corpus := tmp_path / "docs.txt").write_text("\n".join(themed.texts))
    (config := tmp_path / "mine.toml").write_text(
        'dimension = 24\nepochs = 8\n[categories]\nA = {description = "soccer"}\ncuisine = []'
    )
    flags = [f"--corpus={corpus}", f"--encoder={tiny_encoder}"]
    run.main([f"--config={config}", *flags, f"--output={tmp_path}/run"])
    assert set(json.loads((tmp_path / "run/topics.json").read_text())["A"]) <= {
        "football",
        *themed.terms["football"],
    }
    assert json.loads((tmp_path / "run/metrics.json").read_text())["encoder"]["weights"]
    apply.main([f"--model={tmp_path}/run/model", *flags, f"--output={tmp_path}/new"])
    first, second = (pd.read_csv(tmp_path / own / "documents.csv") for own in ("run", "new"))
    assert first.label.equals(second.label)


@pytest.mark.parametrize(
    ("text", "names", "expected"),
    [
        ("the cat and the dog are in a house with it", "pets", hub.ENGLISH),
        ("the cat and the dog are in a house with it", "宠物", hub.MULTILINGUAL),
        ("der Hund und die Katze sind nicht mit ihm in dem Haus auf", "Tiere", hub.MULTILINGUAL),
        ("고양이 강아지 산책 사료", "pets", hub.MULTILINGUAL),
    ],
)
def test_the_default_goes_by_the_language(text, names, expected):
    random = np.random.default_rng(0)
    corpus = build_corpus([" ".join(random.permutation(text.split())) for _ in range(60)])
    assert default_encoder(corpus.vocabulary, parse_categories(names)) == expected


@pytest.mark.pretrained
def test_the_real_default_on_the_state_of_the_union():
    from experiments.datasets import load_dataset

    names = ["Schooling", "Doctors and Hospitals", "Armed Conflict"]
    result = cate_jax.fit(load_dataset("sotu", "").texts[-4000:], names)
    assert result.metrics()["encoder"]["revision"] == hub.REVISIONS[hub.ENGLISH]
    texts = ["Pupils need good teachers.", "Nurses care for the sick.", "Our troops won the war."]
    labelled = result.predict(texts)
    assert labelled.nearest == result.names and labelled.labels[:2] == result.names[:2]
    expected = (
        {"teachers", "students"},
        {"health care", "patients", "medicare"},
        {"troops", "war"},
    )
    for name, terms in zip(result.names, expected, strict=True):
        assert terms & set(result.top_terms(name, 20))
