"""Read the folder of a sentence-transformers model."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import safetensors.numpy
from jaxtyping import Float
from tokenizers import Tokenizer

from topic_core.encoder.network import ACTIVATIONS, Architecture, Parameters
from topic_core.encoder.pooling import POOLINGS, Projection

_FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert", "distilbert", "mpnet")
# Our name for each part of a layer, and those that the families give it.
_LAYER_PARTS = {
    "query": ("attention.self.query", "attention.attn.q", "attention.q_lin"),
    "key": ("attention.self.key", "attention.attn.k", "attention.k_lin"),
    "value": ("attention.self.value", "attention.attn.v", "attention.v_lin"),
    "mix": ("attention.output.dense", "attention.attn.o", "attention.out_lin"),
    "attention_norm": ("attention.output.LayerNorm", "attention.LayerNorm", "sa_layer_norm"),
    "expand": ("intermediate.dense", "ffn.lin1"),
    "contract": ("output.dense", "ffn.lin2"),
    "output_norm": ("output.LayerNorm", "output_layer_norm"),
}
_DISTILBERT_KEYS = {
    "n_layers": "num_hidden_layers",
    "n_heads": "num_attention_heads",
    "hidden_dim": "intermediate_size",
    "activation": "hidden_act",
}
_PREFIXES = re.compile(r"^((bert|roberta|distilbert|mpnet)\.)?((encoder|transformer)\.)?")


class Checkpoint(NamedTuple):
    """All that a model's folder says about how to encode a text."""

    architecture: Architecture
    parameters: Parameters
    embeddings: Float[np.ndarray, "token width"]
    tokenizer: Tokenizer
    lowercase: bool
    most_tokens: int
    poolings: tuple[str, ...]  # their vectors are joined end to end
    pools_prompt: bool
    projections: tuple[Projection, ...]
    document_prompt: str
    query_prompt: str


def read_checkpoint(folder: Path, precision: str) -> Checkpoint:
    """A plain `transformers` folder is pooled by the mean, as sentence-transformers pools it."""
    modules = [(m["type"].rpartition(".")[2], folder / m["path"]) for m in _json(folder, "modules")]
    for kind, _ in modules:
        if kind not in ("Transformer", "Pooling", "Dense", "Normalize"):
            raise ValueError(f"it has a module of the kind {kind}")
    body = dict(modules).get("Transformer", folder)
    config = json.loads((body / "config.json").read_bytes())
    architecture = _architecture(config, precision)
    tensors = safetensors.numpy.load_file(body / "model.safetensors")
    tensors = {_standard_name(name): tensor for name, tensor in tensors.items()}
    tokenizer = Tokenizer.from_file(str(body / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()

    reading, usage = (
        _json(body, "sentence_bert_config"),
        _json(folder, "config_sentence_transformers"),
    )
    pooling = _json(dict(modules)["Pooling"], "config") if "Pooling" in dict(modules) else {}
    prompts = {name: text for name, text in (usage.get("prompts") or {}).items() if text}
    usual = prompts.get(usage.get("default_prompt_name"), "")
    for_documents = [prompts[name] for name in ("document", "passage", "corpus") if name in prompts]
    return Checkpoint(
        architecture=architecture,
        parameters=_parameters(tensors, architecture),
        embeddings=tensors["embeddings.word_embeddings.weight"],
        tokenizer=tokenizer,
        lowercase=reading.get("do_lower_case", False),
        most_tokens=min(filter(None, [reading.get("max_seq_length"), architecture.positions])),
        poolings=_poolings(pooling),
        pools_prompt=pooling.get("include_prompt", True),
        projections=tuple(_projection(path) for kind, path in modules if kind == "Dense"),
        document_prompt=[*for_documents, usual][0],
        query_prompt=prompts.get("query", usual),
    )


def _json(folder: Path, name: str) -> Any:
    file = folder / f"{name}.json"
    return json.loads(file.read_bytes()) if file.is_file() else {}


def _architecture(config: Mapping[str, Any], precision: str) -> Architecture:
    config = {_DISTILBERT_KEYS.get(key, key): value for key, value in config.items()}
    family, activation = config.get("model_type"), config.get("hidden_act")
    if family not in _FAMILIES or config.get("position_embedding_type", "absolute") != "absolute":
        raise ValueError(f"it is a {family} model, not a plain one of {', '.join(_FAMILIES)}")
    if activation not in ACTIVATIONS:
        raise ValueError(f"its activation is {activation}")
    # RoBERTa and its kin count positions from after the id of the padding token.
    unused = 0 if family in ("bert", "distilbert") else config["pad_token_id"] + 1
    return Architecture(
        layers=config["num_hidden_layers"],
        heads=config["num_attention_heads"],
        inner=config["intermediate_size"],
        positions=config["max_position_embeddings"] - unused,
        activation=activation,
        epsilon=config.get("layer_norm_eps", 1e-12),
        distance_buckets=config.get("relative_attention_num_buckets", 0),
        precision=precision,
    )


def _standard_name(name: str) -> str:
    return _PREFIXES.sub("", name).replace(".gamma", ".weight").replace(".beta", ".bias")


def _parameters(tensors: Mapping[str, np.ndarray], architecture: Architecture) -> Parameters:
    def single(name: str) -> np.ndarray:
        return tensors[name].astype(np.float32)

    def part(layer: int, ours: str) -> dict[str, np.ndarray]:
        names = [f"layer.{layer}.{name}" for name in _LAYER_PARTS[ours]]
        name = next((name for name in names if f"{name}.weight" in tensors), names[0])
        if ours.endswith("norm"):
            return {"scale": single(f"{name}.weight"), "bias": single(f"{name}.bias")}
        kernel = tensors[f"{name}.weight"].astype(jnp.dtype(architecture.precision)).T
        return {"kernel": kernel, "bias": single(f"{name}.bias")}

    positions = single("embeddings.position_embeddings.weight")[-architecture.positions :]
    if "embeddings.token_type_embeddings.weight" in tensors:  # every text is of the first type
        positions += single("embeddings.token_type_embeddings.weight")[0]
    embedding = {
        "positions": {"embedding": positions},
        "norm": {
            "scale": single("embeddings.LayerNorm.weight"),
            "bias": single("embeddings.LayerNorm.bias"),
        },
    }
    if architecture.distance_buckets:
        embedding["distances"] = {"embedding": single("relative_attention_bias.weight")}
    layers = ({ours: part(at, ours) for ours in _LAYER_PARTS} for at in range(architecture.layers))
    return Parameters(embedding, tuple(layers))


def _poolings(config: Mapping[str, Any]) -> tuple[str, ...]:
    """Newer folders name the modes, and older ones have a switch for each."""
    named = config.get("pooling_mode") or [
        re.sub("^pooling_mode_|_tokens?$", "", key)
        for key, on in config.items()
        if key.startswith("pooling_mode_") and on
    ]
    modes = {
        mode.removesuffix("_tokens") for mode in ([named] if isinstance(named, str) else named)
    }
    if unknown := modes - set(POOLINGS):
        raise ValueError(f"it pools by {min(unknown)}")
    return tuple(mode for mode in POOLINGS if mode in modes) or ("mean",)


def _projection(folder: Path) -> Projection:
    activation = _json(folder, "config")["activation_function"].rpartition(".")[2]
    if activation not in ("Tanh", "Identity"):
        raise ValueError(f"its dense layer has the activation {activation}")
    tensors = safetensors.numpy.load_file(folder / "model.safetensors")
    weights = tensors["linear.weight"].T.astype(np.float32)
    bias = tensors.get("linear.bias", np.zeros(weights.shape[1])).astype(np.float32)
    return Projection(weights, bias, activation == "Tanh")
