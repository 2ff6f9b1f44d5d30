"""Shapes, segments, samples and checkpoints: what lets CatE take a corpus of any size."""

import dataclasses
import functools
import re

import jax
import numpy as np
import pytest
import scipy.stats

import cate_jax
from cate_jax import Config
from cate_jax.embedding import epochs, mined_passages, specificity, streams
from cate_jax.embedding.random_bits import random_bits
from topic_core import build_corpus, find_mentions, parse_categories
from topic_core.arrays.devices import device_mesh
from topic_core.arrays.sparse import SparseMatrix
from topic_core.labelling.linear_classifier import fit_linear
from topic_core.storage import checkpoints
from topic_core.storage.checkpoint_folder import CheckpointFolder
from topic_core.text import passages
from topic_core.text.passages import Passages

NAMES = "football, cooking, sailing"


@pytest.fixture(scope="module")
def corpus(themed):
    return build_corpus(themed.texts)


@pytest.fixture
def compilations():
    events = []

    def listen(event, _, **details):
        if event.endswith("backend_compile_duration"):
            events.append(details.get("fun_name"))

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield events
    jax.monitoring.unregister_event_duration_listener(listen)


def watch_rounds(monkeypatch, watch):
    """Call `watch` before each round of training, with the share of it that is done."""
    compile_programs = epochs.compile_programs

    def watched(*arguments):
        programs = compile_programs(*arguments)

        def advance(state, *inputs):
            watch(int(state.step) / inputs[-1])
            return programs.advance(state, *inputs)

        return programs._replace(advance=advance)

    monkeypatch.setattr(epochs, "compile_programs", watched)


def test_no_epoch_compiles_and_nor_does_a_similar_corpus(themed, compilations, monkeypatch):
    seen = []
    watch_rounds(monkeypatch, lambda _: seen.append(len(compilations)))
    cate_jax.fit(themed.texts, NAMES, dimension=10, progress=False)
    assert len(seen) > 8 and len(set(seen)) == 1 and seen[0] >= 2
    compilations.clear()
    cate_jax.fit(themed.texts[15:], "cooking, sailing", dimension=10, seed=7, progress=False)
    assert compilations == []


def test_the_hash_is_uniform_and_its_counters_independent():
    rows, columns = np.arange(300)[:, None], np.arange(300)
    first, second = (np.asarray(random_bits(jax.random.key(k), rows, columns)) for k in (0, 1))
    pairs = [(first, second), (first[1:], first[:-1]), (first[:, 1:], first[:, :-1])]
    for a, b in pairs:
        for cells in ((a % 16) * 16 + b % 16, (a >> 28) * 16 + (b >> 28)):
            assert scipy.stats.chisquare(np.bincount(cells.ravel())).pvalue > 1e-3


def test_a_step_needs_no_more_room_for_larger_tables(corpus):
    config = Config(dimension=8)
    stream, terms = cate_jax.make_stream(corpus, config), np.zeros((2, 2), np.int32)

    def room(rows):
        optimisers, key = cate_jax.make_optimisers(config, 1), jax.random.key(0)
        state = jax.eval_shape(
            lambda: cate_jax.init_state(cate_jax.init(key, rows, rows, 2, config), optimisers)
        )
        steps = jax.jit(functools.partial(cate_jax.train_steps, config=config), donate_argnums=0)
        lowered = steps.lower(state, stream, terms, key, 1, 1)
        return lowered.compile().memory_analysis().temp_size_in_bytes

    assert room(10**7) == room(10**6) < 4 * 10**6


@pytest.mark.parametrize("platform", ["tpu", "cuda"])
def test_every_jitted_function_lowers_for_accelerators(corpus, platform):
    config, key = Config(precision="bfloat16"), jax.random.key(0)
    optimisers = cate_jax.make_optimisers(config, 1)

    def start(key):
        return cate_jax.init_state(cate_jax.init(key, 10**5, 10**5, 2, config), optimisers)

    stream, terms = cate_jax.make_stream(corpus, config), np.zeros((2, 2), np.int32)
    words, rows = np.ones((len(corpus.vocabulary), 4), "f4"), np.ones((len(corpus), 2), "f4")
    features = SparseMatrix.from_scipy(corpus.document_term())
    calls = {
        start: (key,),
        functools.partial(cate_jax.train_steps, config=config): (
            *(jax.eval_shape(start, key), stream, terms, key, 1, 1),
        ),
        fit_linear: (features, words, rows, rows, rows[:, 0], rows[:, 0], 1.0),
        cate_jax.rank_product: (words, words[:, 0], words[0], 1.0, words[:, 0] > 0),
    }
    for function, arguments in calls.items():
        exported = jax.export.export(jax.jit(function), platforms=[platform])(*arguments)
        assert exported.platforms == (platform,) and "cpu_" not in exported.mlir_module()


def test_segments_hold_every_word_once_and_mix_the_corpus(corpus, monkeypatch):
    monkeypatch.setitem(streams._SEGMENT_TOKENS, "cpu", len(corpus.tokens) // 3)
    config, trained = Config(subsample=0), ~corpus.vocabulary.is_stop
    segments = streams.Segments(Passages.whole(corpus), trained, config, device_mesh())
    seen, step = np.zeros((len(corpus), len(trained))), 0
    sample = jax.jit(cate_jax.sample_batch)
    for call in segments.rounds(1):
        stream = segments.stream(call.segment)
        assert np.ptp(stream.documents[: stream.size]) > 0.9 * len(corpus)
        for _ in range(call.steps):
            batch, step = jax.device_get(sample(stream, jax.random.key(0), step)), step + 1
            slots, words = (ids.reshape(len(ids), -1) for ids in (batch.slots, batch.words))
            documents = np.take_along_axis(batch.documents, slots, axis=-1)
            np.add.at(seen, (documents[words >= 0], words[words >= 0]), 1)
    assert segments.count >= 3
    np.testing.assert_array_equal(seen, corpus.document_term().toarray() * trained)


def test_parts_do_not_show_in_counts(corpus, monkeypatch):
    monkeypatch.setattr(passages, "_PART_TOKENS", 1000)
    spans = Passages.cut(corpus, np.arange(len(corpus)) % 3)
    whole, terms = spans.read(), [corpus.vocabulary.index[t] for t in ("cooking", "keel")]
    counts = whole.document_term() @ corpus.vocabulary.contains
    np.testing.assert_array_equal(spans.uses(terms).toarray(), counts[:, terms].toarray())
    assert len(list(spans.map(len))) > 5


def test_a_sample_keeps_the_passages_of_a_rare_name(themed, monkeypatch):
    monkeypatch.setattr(mined_passages, "_MOST_PASSAGES", 100)
    texts = [f"{text} quokka" if row % 90 == 0 else text for row, text in enumerate(themed.texts)]
    corpus = build_corpus(texts)
    mentions = find_mentions(corpus, parse_categories("quokka"))
    rows = mined_passages.sample_passages(Passages.whole(corpus), mentions)
    assert set(range(0, len(texts), 90)) < set(rows.tolist()) and len(rows) < 160


def test_the_cap_on_contexts_spares_rare_terms(monkeypatch):
    monkeypatch.setattr(specificity, "_MOST_USES", 1000)
    counts = np.array([10000, 0, 300, 50, 4000])
    np.testing.assert_allclose(specificity._sampled_shares(counts) * counts, [300, 0, 300, 50, 300])
    monkeypatch.setattr(specificity, "_MOST_USES", 10)
    np.testing.assert_allclose(specificity._sampled_shares(counts) * counts, [200, 0, 200, 50, 200])


@pytest.fixture
def large(monkeypatch, corpus):
    """Make the test corpus count as too large for memory."""
    monkeypatch.setitem(streams._SEGMENT_TOKENS, "cpu", len(corpus.tokens) // 2 + 1)
    monkeypatch.setattr(mined_passages, "_MOST_TOKENS", len(corpus.tokens) // 2)
    monkeypatch.setattr(mined_passages, "_NAMED_PASSAGES", 10)
    monkeypatch.setattr(specificity, "_MOST_USES", len(corpus.tokens) // 5)


def test_a_result_says_when_its_terms_come_from_a_sample(fitted, request):
    assert "on a random" not in str(fitted)
    request.getfixturevalue("large")
    share = re.search(r"on a random ([\d.]+)% of it", str(fitted))
    assert 49 < float(share[1]) < 55 and any(
        share[0] in note for note in dataclasses.replace(fitted).view().notes
    )


class Killed(Exception):
    pass


def test_a_large_run_is_right_and_resumes_to_the_same_result(
    themed, fitted, large, tmp_path, monkeypatch
):
    config, starts = dataclasses.replace(fitted.config, epochs=6), []

    def fit(texts=themed.texts, until=99, **changes):
        reports = []

        def report(share):
            reports.append(round(share * config.epochs, 6))
            if reports[-1] >= until:
                raise Killed

        try:
            with monkeypatch.context() as patch:
                watch_rounds(patch, report)
                return cate_jax.fit(texts, fitted.names, config, progress=False, **changes)
        finally:
            starts.append(reports[0])

    whole = fit()
    right = np.char.lower(whole.documents.labels) == themed.themes
    assert right[np.array(themed.themes) != "sailing"].mean() > 0.98
    assert all(set(own[:5]) <= themed.terms[name.lower()] for name, own in whole.topics.items())
    monkeypatch.setattr(checkpoints, "_SECONDS_BETWEEN", 0)
    for until in (0.1, 2, 3.1):
        with pytest.raises(Killed):
            fit(until=until, checkpoint_dir=tmp_path)
    resumed = fit(checkpoint_dir=tmp_path)
    assert starts[:2] == [0, 0] and 0 < starts[2] < 1 and starts[3] == 2 and 3 < starts[4] < 4
    np.testing.assert_array_equal(resumed.space.word_vectors, whole.space.word_vectors)
    assert (resumed.topics, resumed.losses) == (whole.topics, whole.losses)

    for changes in ({"seed": 1}, {"texts": themed.texts[::-1]}, {"min_count": 6}):
        with pytest.raises(Killed):
            fit(until=0, checkpoint_dir=tmp_path, **changes)
    assert starts[5:] == [0, 0, 0]


def test_each_epoch_leaves_a_checkpoint(themed, fitted, tmp_path, monkeypatch):
    steps = []
    monkeypatch.setattr(
        CheckpointFolder, "write", lambda _, t: steps.append(int(t["0.state"][1].state.step))
    )
    cate_jax.fit(themed.texts, fitted.names, fitted.config, progress=False, checkpoint_dir=tmp_path)
    assert {steps[-1] // 8 * epoch for epoch in range(1, 9)} <= set(steps)


def test_small_corpora_get_more_epochs():
    assert [epochs.count_epochs(n, Config()) for n in (10**4, 250_000, 10**10)] == [24, 16, 8]


@pytest.mark.parametrize(
    "name",
    ["learning_rate", "specificity_rate", "document_weight", "topic_weight", "topic_sharpness"],
)
def test_a_rate_or_weight_can_be_swept_by_vmap(corpus, name):
    base, key = Config(dimension=8), jax.random.key(0)
    stream, terms = cate_jax.make_stream(corpus, base), np.array([[20, 21], [30, 31]])

    def train(value):
        config = dataclasses.replace(base, **{name: value})
        parameters = cate_jax.init(key, len(corpus.vocabulary), len(corpus), 2, config)
        optimisers = cate_jax.make_optimisers(config, 9)
        batch = cate_jax.sample_batch(stream, key, 0)
        state = cate_jax.step(
            cate_jax.init_state(parameters, optimisers), batch, terms, optimisers, config
        )
        state, _ = cate_jax.train_steps(state, stream, terms, key, 2, 9, config=config)
        return cate_jax.loss(state.parameters, batch, terms, base)

    values, train = np.array([0.1, 3.0], np.float32), jax.jit(train)
    swept = jax.vmap(train)(values)
    np.testing.assert_allclose(swept, list(map(train, values)), rtol=1e-4)
    assert abs(swept[0] / swept[1] - 1) > 3e-4
