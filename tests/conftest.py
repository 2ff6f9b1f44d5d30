"""A made-up corpus whose topics are known, a tiny encoder, and models fitted with and without."""

import json
import os
import tempfile
from typing import ClassVar

import numpy as np
import pytest
import safetensors.numpy
import tokenizers

import cate_jax

os.environ["CATE_JAX_TEXT_CACHE"] = "off"
EMPTY_CACHE = tempfile.TemporaryDirectory()


def pytest_configure(config):
    """Unless the real encoders are under test, there is no hub, and nothing from it."""
    if config.option.markexpr != "pretrained":
        os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=EMPTY_CACHE.name)


THEMES = {
    "football": [
        "goal",
        "striker",
        "referee",
        "penalty",
        "stadium",
        "keeper",
        "tackle",
        "league",
        "midfielder",
        "offside",
        "corner",
        "trophy",
        "world_cup",
    ],
    "cooking": [
        "oven",
        "flour",
        "garlic",
        "simmer",
        "recipe",
        "butter",
        "onion",
        "skillet",
        "pepper",
        "dough",
        "roast",
        "sauce",
        "ice_cream",
    ],
    "astronomy": [
        "galaxy",
        "orbit",
        "nebula",
        "comet",
        "telescope",
        "planet",
        "quasar",
        "eclipse",
        "meteor",
        "pulsar",
        "lunar",
        "solar",
        "milky_way",
    ],
    "sailing": [
        "mast",
        "keel",
        "rudder",
        "harbour",
        "anchor",
        "regatta",
        "hull",
        "tiller",
        "jib",
        "mooring",
        "spinnaker",
        "buoy",
        "trade_wind",
    ],
}
NAMES = ["Football", "cooking", "astronomy"]  # sailing has no name
# Words that the tiny encoder knows, and that no document uses.
SYNONYMS = {"football": "soccer", "cooking": "cuisine", "astronomy": "space", "sailing": "boats"}


def make_documents(count, seed=0, length=30):
    """Return texts and their themes. A third of the texts use their theme's name."""
    random = np.random.default_rng(seed)
    filler = [f"{a}{b}{c}" for a in "bdfgk" for b in ("ar", "il", "ov", "um") for c in "mnprt"]
    texts, themes = [], []
    for _ in range(count):
        theme = str(random.choice(list(THEMES)))
        words = [*random.choice(THEMES[theme], length // 3), *random.choice(filler, length // 2)]
        words += [*random.choice(["the", "of", "with", "is"], length // 6)]
        words += [theme] * int(random.random() < 1 / 3)
        texts.append(" ".join(random.permutation(words)).replace("_", " "))
        themes.append(theme)
    return texts, themes


@pytest.fixture(scope="session")
def themed():
    """`texts`, `themes` (one for each text), `terms` (of each theme), `names`, and `more(n)`."""

    class Themed:
        texts, themes = make_documents(1200)
        terms: ClassVar = {name: {t.replace("_", " ") for t in own} for name, own in THEMES.items()}
        names = NAMES
        synonyms = SYNONYMS
        more = staticmethod(make_documents)

    return Themed


@pytest.fixture(scope="session")
def fitted(themed):
    return cate_jax.fit(
        themed.texts, themed.names, progress=False, encoder="none", dimension=24, epochs=8
    )


def write_encoder(folder, seed=0, spread=0.02, files=None, width=32):
    """Write a two-layer BERT in sentence-transformers' layout. A theme's words are alike."""
    random, special = np.random.default_rng(seed), ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    themes = [[name, SYNONYMS[name], *"_".join(terms).split("_")] for name, terms in THEMES.items()]
    words = [*special, *(word for theme in themes for word in theme), "query", "passage", ":"]
    table = 0.3 * random.normal(size=(len(words), width))
    for theme in themes:
        table[[words.index(word) for word in theme]] += random.normal(size=width)
    tensors = {
        "embeddings.word_embeddings.weight": table,
        "embeddings.position_embeddings.weight": spread * random.normal(size=(64, width)),
        "embeddings.token_type_embeddings.weight": spread * random.normal(size=(2, width)),
    }
    square = ["attention.self.query", "attention.self.key", "attention.self.value"]
    parts = dict.fromkeys([*square, "attention.output.dense"], (width, width))
    parts |= {"intermediate.dense": (48, width), "output.dense": (width, 48)}
    parts |= dict.fromkeys(["attention.output.LayerNorm", "output.LayerNorm"], (width,))
    shapes = {f"encoder.layer.{at}.{name}": own for at in (0, 1) for name, own in parts.items()}
    for name, shape in (shapes | {"embeddings.LayerNorm": (width,)}).items():
        tensors[f"{name}.weight"] = spread * random.normal(size=shape) + ("Norm" in name)
        tensors[f"{name}.bias"] = spread * random.normal(size=shape[0])

    numbers = {word: number for number, word in enumerate(words)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(numbers, unk_token="[UNK]"))
    tokenizer.normalizer = tokenizers.normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    sizes = {"num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 48}
    sizes |= {"max_position_embeddings": 64, "hidden_size": width, "vocab_size": len(words)}
    contents = {
        "config.json": {"model_type": "bert", "hidden_act": "gelu", **sizes},
        "modules.json": [
            {"path": "", "type": "sentence_transformers.models.Transformer"},
            {"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
        ],
        "1_Pooling/config.json": {"pooling_mode_mean_tokens": True},
    }
    for name, content in (contents | (files or {})).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    tokenizer.save(str(folder / "tokenizer.json"))
    tensors = {name: tensor.astype(np.float32) for name, tensor in tensors.items()}
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    return folder


@pytest.fixture(scope="session")
def make_encoder():
    return write_encoder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("tiny-encoder"))
