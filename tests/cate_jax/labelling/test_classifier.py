import numpy as np
import scipy.sparse
from sklearn.metrics import roc_auc_score

from cate_jax.labelling.classifier import deciding_terms, lift


def test_new_documents_get_their_theme_its_terms_and_a_scope(fitted, themed):
    texts, themes = themed.more(300, seed=1)
    labelled, named = fitted.predict(texts), np.array(themes) != "sailing"
    assert (np.char.lower(labelled.labels) == themes)[named].mean() > 0.98
    assert roc_auc_score(named, labelled.in_scope) > 0.98
    assert roc_auc_score(named, labelled.confidence) > 0.8
    for row in np.flatnonzero(named)[:20]:
        assert labelled.terms[row][0] in themed.terms[themes[row]] | {themes[row]}
        assert labelled.terms[row][0] in texts[row]


def test_a_document_gets_the_same_answer_alone_or_in_training(fitted, themed):
    for row in (0, 7, 500):
        alone = fitted.predict([themed.texts[row]]).table()
        np.testing.assert_equal(
            {k: v[0] for k, v in alone.items()},
            {k: v[row] for k, v in fitted.documents.table().items()},
        )


def test_odd_documents_keep_their_rows(fitted):
    labelled = fitted.predict(["", "unheardof", "the " * 50_000 + "garlic oven"])
    assert labelled.labels == labelled.nearest == ["", "", "cooking"]
    np.testing.assert_allclose(labelled.confidence[:2], [0, 0], atol=1e-6)
    assert labelled.in_scope[:2].tolist() == [0, 0] and labelled.terms[:2] == [[], []]
    assert fitted.predict([]).labels == [] and fitted.predict([""]).labels == [""]


def test_embeddings_put_a_theme_together(fitted):
    first, second, other, empty = fitted.embed(["garlic oven", "roast butter", "comet orbit", ""])
    assert first @ second > 0.5 > first @ other and not empty.any()


def test_deciding_terms_against_a_loop():
    random = np.random.default_rng(0)
    features = random.random((30, 9)) * (random.random((30, 9)) < 0.3)
    weights, labels = random.normal(size=(9, 4)), random.integers(3, size=30)
    found = deciding_terms(scipy.sparse.csr_array(features), lift(weights), labels)
    for row, label, terms in zip(features, labels, found, strict=True):
        gains = row * (weights[:, label] - weights[:, :3].mean(1))
        assert [t for t in terms if t >= 0] == [t for t in np.argsort(-gains)[:3] if gains[t] > 0]


def test_batches_do_not_show(fitted, themed, monkeypatch):
    texts = themed.texts[:40]
    whole = fitted.predict(texts).table(), fitted.embed(texts)
    monkeypatch.setattr("topic_core.text.new_documents._ENCODED_BYTES", 1000)
    monkeypatch.setattr("topic_core.text.words.batches._BATCH_BYTES", 1000)
    np.testing.assert_equal((fitted.predict(iter(texts)).table(), fitted.embed(texts)), whole)
