import json
import math

import jax
import numpy as np
import pytest
import safetensors.numpy
import scipy.special
import tokenizers

from topic_core import InputError
from topic_core.encoder import load_encoder, transform
from topic_core.encoder.excerpts import MOST_BYTES, allowance, excerpt
from topic_core.encoder.packing import pack

TEXTS = ["Garlic and butter in the OVEN", "", "comet", "goal keeper: penalty " * 9, "mast ☃ keel"]


def unit(vector):
    return vector / np.linalg.norm(vector)


def slow_tokens(folder, text):
    """BERT for one text, a head at a time, in double precision."""
    ids = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).encode(text).ids
    tensors = safetensors.numpy.load_file(folder / "model.safetensors")

    def dense(x, name):
        return x @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * tensors[f"{name}.LayerNorm.weight"] + tensors[f"{name}.LayerNorm.bias"]

    word, place, kind = (
        tensors[f"embeddings.{name}_embeddings.weight"].astype(float)
        for name in ("word", "position", "token_type")
    )
    x = norm(word[ids] + place[: len(ids)] + kind[0], "embeddings")
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        parts = (dense(x, f"{layer}.attention.self.{n}") for n in ("query", "key", "value"))
        heads = [
            scipy.special.softmax(query @ key.T / math.sqrt(8), axis=1) @ value
            for query, key, value in zip(*(np.split(p, 4, axis=1) for p in parts), strict=True)
        ]
        attended = dense(np.hstack(heads), f"{layer}.attention.output.dense")
        x = norm(x + attended, f"{layer}.attention.output")
        inner = dense(x, f"{layer}.intermediate.dense")
        inner = inner * scipy.special.ndtr(inner)
        x = norm(x + dense(inner, f"{layer}.output.dense"), f"{layer}.output")
    return x


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 2e-5), ("bfloat16", 2e-2)])
def test_against_a_loop(make_encoder, tmp_path, precision, tolerance):
    folder = make_encoder(tmp_path, spread=0.2)
    expected = [unit(slow_tokens(folder, text).mean(0)) for text in TEXTS]
    found = load_encoder(folder, precision=precision).encode(TEXTS)
    np.testing.assert_allclose(found, expected, atol=tolerance)


@pytest.mark.parametrize(
    ("config", "pooled"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda x: x[0]),
        ({"pooling_mode": "max"}, lambda x: x.max(0)),
        (
            {"pooling_mode_mean_sqrt_len_tokens": True, "pooling_mode_cls_token": True},
            lambda x: np.append(x[0], x.sum(0) / math.sqrt(len(x))),
        ),
    ],
)
def test_pooling_is_the_folders(make_encoder, tmp_path, config, pooled):
    folder = make_encoder(tmp_path, spread=0.2, files={"1_Pooling/config.json": config})
    expected = [unit(pooled(slow_tokens(folder, text))) for text in TEXTS]
    found = load_encoder(folder, precision="float32").encode(TEXTS)
    np.testing.assert_allclose(found, expected, atol=2e-5)


@pytest.mark.parametrize(("pooled", "first"), [(True, 0), (False, 3)])
def test_prompts_are_the_folders(make_encoder, tmp_path, pooled, first):
    files = {
        "config_sentence_transformers.json": {
            "prompts": {"query": "query: ", "passage": "passage: "}
        },
        "1_Pooling/config.json": {"pooling_mode": "mean", "include_prompt": pooled},
    }
    folder = make_encoder(tmp_path, spread=0.2, files=files)
    encoder = load_encoder(folder, precision="float32")
    for encode, prompt in ((encoder.encode, "passage: "), (encoder.encode_query, "query: ")):
        expected = [unit(slow_tokens(folder, prompt + text)[first:].mean(0)) for text in TEXTS]
        np.testing.assert_allclose(encode(TEXTS), expected, atol=2e-5)


def test_a_long_text_is_read_to_its_end_in_pieces(tiny_encoder):
    encoder = load_encoder(tiny_encoder)
    pieces = ["oven " * 62, "comet " * 62, "mast " * 6]  # with the two marks, a piece holds 64
    expected = unit([64, 64, 8] @ encoder.encode(pieces))
    np.testing.assert_allclose(encoder.encode(["".join(pieces)])[0], expected, atol=1e-6)


def test_a_text_has_one_vector_whatever_it_is_packed_with(make_encoder, tmp_path, themed):
    encoder = load_encoder(make_encoder(tmp_path, spread=0.2))
    texts = [text[: 5 + row] for row, text in enumerate(themed.texts[:200])]
    together = encoder.encode(texts)
    np.testing.assert_allclose(encoder.encode(texts[::-3]), together[::-3], atol=1e-6)
    np.testing.assert_allclose(encoder.encode(texts[77:78]), together[77:78], atol=1e-6)
    assert encoder.encode([]).shape == (0, 32)


@pytest.mark.parametrize("seed", range(5))
def test_packing_keeps_every_text_whole(seed):
    random = np.random.default_rng(seed)
    texts = [random.integers(1, 99, random.integers(1, 33)).tolist() for _ in range(300)]
    rows = pack(texts, 32, 5)
    assert sorted(rows.owners[rows.owners >= 0]) == list(range(300))
    for (row, slot), owner in np.ndenumerate(rows.owners):
        own = rows.slots[row] == slot
        assert rows.tokens[row, own].tolist() == (texts[owner] if owner >= 0 else [])
        assert rows.positions[row, own].tolist() == list(range(own.sum()))
    assert (rows.slots >= 0).mean() > 0.9


def test_the_network_has_gradients_and_lowers_for_accelerators(make_encoder, tmp_path):
    model = load_encoder(make_encoder(tmp_path, spread=0.2), precision="float32").checkpoint
    rows = pack([[2, 5, 6, 3], [2, 9, 3]], 8, 2)

    def output(scale):
        tokens = model.embeddings[rows.tokens] + scale * np.arange(32) / 32
        hidden = transform(model.parameters, tokens, rows.positions, rows.slots, model.architecture)
        return hidden[0, :7, 0].sum()

    slope = (output(0.01) - output(-0.01)) / 0.02
    np.testing.assert_allclose(jax.grad(output)(0.0), slope, rtol=0.02)
    assert jax.export.export(jax.jit(output), platforms=["tpu", "cuda"])(0.0).mlir_module()


def test_a_folder_that_will_not_do_is_named_with_the_reason(make_encoder, tmp_path):
    folder = make_encoder(tmp_path)
    config = json.loads((folder / "config.json").read_text())
    for change, reason in (({"model_type": "t5"}, "t5 model"), ({"num_hidden_layers": 3}, "lacks")):
        (folder / "config.json").write_text(json.dumps(config | change))
        with pytest.raises(InputError, match=f"{tmp_path.name}.*{reason}"):
            load_encoder(folder)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="Cannot use the encoder"):
        load_encoder(folder)


def test_an_excerpt_comes_from_all_over_the_text():
    text = " ".join(f"é{number}" for number in range(5000))
    short = excerpt(text, 2000)
    numbers = [int(word[1:]) for word in short.split() if word[0] == "é" and word[1:]]
    assert short.startswith("é0 é1") and 1900 < len(short.encode()) < 2010
    assert np.histogram(numbers, 4, (0, 5000))[0].min() > 20
    assert excerpt("as it is", 2000) == "as it is"


@pytest.mark.parametrize("seed", range(10))
def test_the_allowance_is_the_most_that_fits(seed):
    random = np.random.default_rng(seed)
    sizes, budget = random.integers(0, 20_000, 30), random.integers(1000, 250_000)
    fitting = [most for most in range(MOST_BYTES + 1) if np.minimum(sizes, most).sum() <= budget]
    assert allowance(sizes, budget) == max(fitting)
