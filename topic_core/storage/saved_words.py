"""A corpus's words on disk: inside a CatE model, or in a folder of their own beside another."""

from pathlib import Path

import numpy as np

from topic_core.storage.model_folder import SavedModel, load_model, reported_as_damage, save_model
from topic_core.text.corpus import Corpus
from topic_core.text.new_documents import encode_words
from topic_core.text.words.lexicon import WORD_ARRAYS, Lexicon, Words

_KIND = "corpus"


def word_arrays(words: Words) -> dict[str, np.ndarray]:
    """The strings are not among these. They go into the details, as `text_strings`."""
    return {f"text_{name}": getattr(words, name) for name in WORD_ARRAYS}


def saved_words(model: SavedModel) -> Words:
    arrays = (model.arrays[f"text_{name}"] for name in WORD_ARRAYS)
    return Words(Lexicon(model.details["text_strings"]), *arrays)


def save_corpus(corpus: Corpus, folder: Path) -> None:
    details = {"text_strings": corpus.words.lexicon.strings}
    save_model(folder, _KIND, word_arrays(corpus.words), corpus.vocabulary, details)


def load_corpus(folder: Path) -> Corpus:
    saved = load_model(folder, _KIND)
    with reported_as_damage(folder / "model.json"):
        return encode_words(saved_words(saved), saved.vocabulary)
