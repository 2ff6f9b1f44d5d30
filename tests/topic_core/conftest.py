"""Readings, labels and views with known contents, and a browser."""

import os
import shutil

import numpy as np
import pytest
import scipy.sparse

import seanmf_jax
from topic_core import TextSettings, build_corpus
from topic_core.findings.view import Curve, TopicView, View
from topic_core.labelling.documents import Labelling
from topic_core.labelling.reading import Reading


def _make_labelling(names, weights, in_scope=None, has_words=None):
    """Give each document the topic that it weighs most, if it is more likely in scope than not."""
    in_scope = np.ones(len(weights)) if in_scope is None else np.array(in_scope)
    applies = np.eye(len(names))[weights.argmax(1)] * weights * (in_scope >= 0.5)[:, None]
    return Labelling(
        names,
        np.where(weights.any(1), weights.argmax(1), -1),
        weights.max(axis=1),
        in_scope,
        scipy.sparse.csr_array(applies),
        np.ones(len(weights), bool) if has_words is None else has_words,
        weights,
    )


def _make_reading(chances, in_scope=None, terms=None):
    """Return a reading whose shares follow from these chances."""
    chances = np.array(chances, float)
    total, size = chances.sum(1), len(chances)
    return Reading(
        chances=chances,
        shares=chances / np.maximum(total, 1e-12)[:, None],
        in_scope=np.minimum(total, 1) if in_scope is None else np.array(in_scope, float),
        mentioned=0 * chances,
        terms=scipy.sparse.csr_array(np.zeros((size, 1)) if terms is None else terms),
        vectors=np.zeros((size, 0)),
        has_words=np.ones(size, bool),
    )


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
        documents=_make_labelling(names, weights, in_scope, corpus.words.lengths > 0),
        scoped=in_scope is not None,
        weigh=lambda _, part: weights[[rows[words(part, row)] for row in range(len(part))]],
        corpus=corpus,
        texts=texts,
    )


@pytest.fixture(scope="session")
def make_labelling():
    return _make_labelling


@pytest.fixture(scope="session")
def make_reading():
    return _make_reading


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
