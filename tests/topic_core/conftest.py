"""Views with known contents, and a browser."""

import os
import shutil

import numpy as np
import pytest

import seanmf_jax
from topic_core import TextSettings, build_corpus
from topic_core.findings.view import Curve, TopicView, View
from topic_core.labelling.documents import Labelling


def _make_view(terms, texts, weights, in_scope=None):
    """Return a view in which each document has the given weights for the topics in `terms`."""
    corpus = build_corpus(texts, TextSettings(min_count=1, phrases=False))
    weights, names = np.array(weights, np.float32), list(terms)
    pulls = np.zeros((len(corpus.vocabulary), len(names)), np.float32)
    for column, own in enumerate(terms.values()):
        pulls[[corpus.vocabulary.index[term] for term in own], column] = 1

    def words(part, row):
        return part.tokens[part.offsets[row] : part.offsets[row + 1]].tobytes()

    rows = {words(corpus, row): row for row in range(len(corpus))}
    return View(
        model="a test",
        topics=[TopicView(name, own, [1.0] * len(own), [], {}) for name, own in terms.items()],
        strength="one",
        remedies={
            label: f"Mend {label}." for label in ("few documents", "overlap", "vague", "mixed")
        },
        curves=[Curve("Loss", "Step", "Loss", [1, 2], {"loss": [2.0, 1.0]})],
        notes=[],
        vocabulary=corpus.vocabulary,
        vectors=lambda ids: pulls[ids],
        leanings=lambda ids: pulls[ids],
        documents=Labelling(
            names,
            np.where(weights.any(1), weights.argmax(1), -1),
            weights.max(axis=1),
            np.ones(len(weights)) if in_scope is None else np.array(in_scope),
        ),
        scoped=in_scope is not None,
        weigh=lambda _, part: weights[[rows[words(part, row)] for row in range(len(part))]],
        corpus=corpus,
        texts=texts,
    )


@pytest.fixture(scope="session")
def make_view():
    return _make_view


@pytest.fixture(scope="session")
def factorised(themed):
    return seanmf_jax.fit(themed.texts, 4)


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    driver = shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in flags + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened
