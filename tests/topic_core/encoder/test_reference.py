"""The encoder beside transformers and sentence-transformers, from the `reference` extra."""

import numpy as np
import pytest

from topic_core.encoder import load_encoder
from topic_core.encoder.hub import REVISIONS

pytestmark = pytest.mark.pretrained
TEXTS = ["Garlic and butter in the oven", "comet", "goal keeper penalty " * 15, "mast keel", ""]


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "distilbert", "mpnet"])
def test_each_family_against_transformers(family, make_encoder, tmp_path):
    import torch
    import transformers

    folder = make_encoder(tmp_path)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    sizes["hidden_dim" if family == "distilbert" else "intermediate_size"] = 48
    config = transformers.AutoConfig.for_model(
        family, vocab_size=99, max_position_embeddings=66, initializer_range=0.3, **sizes
    )
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(config).eval()
    model.save_pretrained(folder)
    encoder = load_encoder(folder, precision="float32")
    texts = [text.replace(" and", "").replace(" in the", "") for text in TEXTS]  # [UNK] is 1
    for text, found in zip(texts, encoder.encode(texts), strict=True):
        ids = torch.tensor([encoder.checkpoint.tokenizer.encode(text).ids])
        expected = model(ids).last_hidden_state[0].mean(0).detach().numpy()
        np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=5e-5)


def test_a_folder_that_sentence_transformers_saves(make_encoder, tmp_path):
    from sentence_transformers import SentenceTransformer, models

    body = models.Transformer(str(make_encoder(tmp_path / "body", spread=0.2)))
    parts = [body, models.Pooling(32, "mean", include_prompt=False), models.Dense(32, 12)]
    model = SentenceTransformer(
        modules=parts, prompts={"query": "query: ", "document": "passage: "}
    )
    model.save(str(tmp_path / "saved"))
    ours, unit = (
        load_encoder(tmp_path / "saved", precision="float32"),
        {"normalize_embeddings": True},
    )
    np.testing.assert_allclose(ours.encode(TEXTS), model.encode_document(TEXTS, **unit), atol=5e-5)
    np.testing.assert_allclose(
        ours.encode_query(TEXTS), model.encode_query(TEXTS, **unit), atol=5e-5
    )


@pytest.mark.parametrize("name", REVISIONS)
def test_the_defaults_against_sentence_transformers(name):
    from sentence_transformers import SentenceTransformer

    texts = [*TEXTS, "Die Straße ist naß.", "今天股市大跌 😀"]
    theirs = SentenceTransformer(name, revision=REVISIONS[name], device="cpu")
    expected, ours = theirs.encode(texts, normalize_embeddings=True), load_encoder(name)
    assert ours.source.revision == REVISIONS[name]
    assert (ours.encode(texts) * expected).sum(1).min() > 0.9999
