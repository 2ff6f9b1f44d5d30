"""The saved form of a CatE model, and the export in its authors' formats."""

import dataclasses
import os
from typing import TYPE_CHECKING, Any

from cate_jax import formats
from cate_jax.classifier import Classifier
from cate_jax.config import Config
from cate_jax.space import Space
from cate_jax.topics import Topic
from topic_core import load_model, save_model
from topic_core.model_folder import SavedModel, reported_as_damage
from topic_core.staging import staged_folder
from topic_core.text.files import user_path
from topic_core.text.tokens import WORD_ARRAYS, Words

if TYPE_CHECKING:
    from cate_jax.result import Result

_SPACE = ("word_vectors", "context_vectors", "specificity", "passage_vectors", "passage_counts")


def save(result: "Result", folder: str | os.PathLike[str]) -> None:
    space = result.space
    arrays = {name: getattr(space, name) for name in _SPACE}
    arrays |= {f"text_{name}": getattr(space.words, name) for name in WORD_ARRAYS}
    arrays |= {f"classifier_{name}": part for name, part in result.classifier._asdict().items()}
    arrays["category_vectors"] = result.category_vectors
    details = {
        "topics": [dataclasses.asdict(topic) for topic in result.details],
        "config": dataclasses.asdict(result.config),
        "losses": result.losses,
        "seconds": result.seconds,
        "text_strings": space.words.strings,
    }
    save_model(folder, "cate", arrays, space.vocabulary, details)


def load_fields(folder: str | os.PathLike[str]) -> dict[str, Any]:
    """Return the fields of the `Result` that was saved."""
    model = load_model(folder, "cate")
    with reported_as_damage(user_path(folder) / "model.json"):
        return _fields(model)


def _fields(model: SavedModel) -> dict[str, Any]:
    arrays, vocabulary, details = model
    classifier = {name: f"classifier_{name}" for name in Classifier._fields}
    words = Words(details["text_strings"], *(arrays[f"text_{name}"] for name in WORD_ARRAYS))
    return {
        "details": tuple(map(Topic.from_json, details["topics"])),
        "category_vectors": arrays["category_vectors"],
        "classifier": Classifier(**{n: arrays[k] for n, k in classifier.items() if k in arrays}),
        "space": Space(words, vocabulary, *(arrays[name] for name in _SPACE)),
        "config": Config(**details["config"]),
        "losses": details["losses"],
        "seconds": details["seconds"],
    }


def export(result: "Result", folder: str | os.PathLike[str]) -> None:
    space, terms = result.space, result.words()["term"]
    tables = {
        "word_vectors.txt": (terms, space.word_vectors[space.trained], True),
        "category_vectors.txt": (list(result.topics), result.category_vectors, False),
        "specificity.txt": (terms, space.specificity[space.trained, None], False),
    }
    with staged_folder(user_path(folder), "export") as stage:
        formats.write_topics(stage / "topics.txt", result.topics)
        for name, table in tables.items():
            formats.write_vectors(stage / name, *table)
