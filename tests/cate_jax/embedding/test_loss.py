import itertools
import math

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from jax.test_util import check_grads

import cate_jax
from cate_jax import Batch, Config

CONFIG = Config(dimension=6, window=3, negatives=4)
TERMS = np.array([[1, 2, -1], [3, -1, -1]])


def example(seed, vocab=12, documents=7):
    random = np.random.default_rng(seed)
    parameters = cate_jax.init(jax.random.key(seed), vocab, documents, 2, CONFIG)
    parameters = parameters._replace(log_specificity=jnp.array(random.uniform(0, 2, vocab)))
    words = random.integers(min(vocab, 12), size=(2, 2, 8))
    slots = np.sort(random.integers(4, size=(2, 16))).reshape(2, 2, 8)  # slot 3 does not exist
    words[1, 1, 5:] = slots[1, 1, 5:] = -1
    negatives = random.integers(vocab, size=(2, 5))
    return parameters, Batch(words, slots, random.integers(documents, size=(2, 3)), negatives)


def loop_over_pairs(parameters, batch, config):
    u, v, d, c, log_kappa = (np.asarray(table, float) for table in parameters)
    k, h = config.negatives, config.window
    offset = math.log(k) if config.offset_logits else 0

    def cost(word, target, sign):
        return math.log1p(math.exp(-sign * (math.exp(log_kappa[word]) * u[word] @ target - offset)))

    total = 0
    for (group, block, i), word in np.ndenumerate(batch.words):
        slot = batch.slots[group, block, i]
        if word < 0:
            continue
        for j, context in enumerate(batch.words[group, block]):
            if 0 < abs(i - j) <= h and batch.slots[group, block, j] == slot:
                noise = np.mean([cost(word, v[n], -1) for n in batch.negative_words[group]])
                weight = (h - abs(i - j) + 1) / h if config.taper_window else 1
                total += weight * (cost(word, v[context], 1) + k * noise)
        documents = list(batch.documents[group])
        if slot < len(documents):
            own = documents.pop(slot)
            noise = np.mean([cost(word, d[other], -1) for other in documents])
            total += config.document_weight * (cost(word, d[own], 1) + k * noise)
    for (category, _), term in np.ndenumerate(TERMS):
        if term >= 0:
            odds = np.exp(config.topic_sharpness * c @ u[term])
            weight = config.topic_weight * (batch.words >= 0).sum() / 1000
            total -= weight * math.log(odds[category] / odds.sum())
    return total


CONFIGS = [Config(window=3, negatives=4, topic_weight=300.0), Config.paper(window=2)]


@pytest.mark.parametrize(("seed", "config"), list(itertools.product(range(3), CONFIGS)))
def test_the_blocked_loss_equals_a_loop_over_pairs(seed, config):
    parameters, batch = example(seed)
    blocked = jax.jit(cate_jax.loss, static_argnums=3)(parameters, batch, TERMS, config)
    assert blocked == pytest.approx(loop_over_pairs(parameters, batch, config), rel=1e-5)


def test_the_gradient_matches_finite_differences():
    with jax.enable_x64():
        parameters, batch = example(0)
        loss = jax.jit(lambda p: cate_jax.loss(p, batch, TERMS, CONFIGS[0]))
        check_grads(loss, (parameters,), order=1, modes=["rev"])


@pytest.mark.parametrize("config", CONFIGS)
@pytest.mark.parametrize("size", [12, 400], ids=["whole tables", "touched rows"])
def test_steps_on_rows_equal_optax_steps_on_the_whole_gradient(config, size):
    parameters, _ = example(0, size, size)
    optimisers = cate_jax.make_optimisers(config, total_steps=10)
    state = expected = cate_jax.init_state(parameters, optimisers)
    step = jax.jit(lambda s, b: cate_jax.step(s, b, TERMS, optimisers, config, pieces=2))

    @jax.jit
    def plain_step(state, batch):
        gradient = jax.grad(cate_jax.loss)(state.parameters, batch, TERMS, config)
        parts = zip(optimisers.by_table(), gradient, state[1], state.parameters, strict=True)
        updates, states = zip(*(o.update(g, s, p) for o, g, s, p in parts), strict=True)
        moved = optax.apply_updates(state.parameters, cate_jax.Parameters(*updates))
        return cate_jax.State(moved, states, state.step + 1, None, ())

    for seed in (1, 2):
        batch = example(seed, size, size)[1]
        state, expected = step(state, batch), plain_step(expected, batch)
    assert not np.allclose(state.parameters.word_vectors, parameters.word_vectors, atol=1e-2)
    for got, wanted in zip(jax.tree.leaves(state[:3]), jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=2e-3, atol=2e-4)


def test_init_and_loss_map_over_seeds():
    batch = example(0)[1]

    def first_loss(key):
        return cate_jax.loss(cate_jax.init(key, 12, 7, 2, CONFIG), batch, TERMS, CONFIG)

    keys = jax.random.split(jax.random.key(0), 3)
    mapped = jax.jit(jax.vmap(first_loss))(keys)
    np.testing.assert_allclose(mapped, list(map(jax.jit(first_loss), keys)), rtol=1e-5)
    assert len(set(mapped.tolist())) == 3
