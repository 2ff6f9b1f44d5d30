"""The saved form of a CatE model, and the export in its authors' formats."""

import dataclasses
import os
from typing import Any

import numpy as np

from cate_jax.config import Config
from cate_jax.embedding import word2vec_files
from cate_jax.embedding.space import Space
from cate_jax.labelling.classifier import Classifier, lift
from cate_jax.model import Model
from cate_jax.selection.topics import Topic
from cate_jax.selection.warnings import REMEDIES
from topic_core import InputError, load_model, save_model
from topic_core.encoder.any_encoder import EncoderChoice
from topic_core.encoder.choosing import NONE, keyword
from topic_core.encoder.corpus_vectors import CorpusVectors
from topic_core.labelling.deciding import Decision
from topic_core.labelling.saving import decision_arrays, saved_decision, saved_review
from topic_core.paths import user_path
from topic_core.storage.model_folder import SavedModel, index_to_save, reported_as_damage
from topic_core.storage.output_folder import staged_folder
from topic_core.storage.saved_words import saved_words, word_arrays

_SPACE = ("word_vectors", "context_vectors", "specificity", "passage_vectors", "passage_counts")


def save(model: Model, folder: str | os.PathLike[str]) -> None:
    space = model.space
    arrays = {name: getattr(space, name) for name in _SPACE}
    arrays |= word_arrays(space.words)
    arrays |= {f"classifier_{name}": part for name, part in model.classifier._asdict().items()}
    arrays |= decision_arrays(model.decision, model.review)
    arrays["category_vectors"] = model.category_vectors
    arrays["document_index"] = index_to_save(space.index)
    meaning = None
    if space.meaning:
        tables, meaning = space.meaning.saved()
        arrays |= {f"meaning_{name}": table for name, table in tables.items()}
    details = {
        "topics": [topic.to_json() for topic in model.details],
        "config": dataclasses.asdict(model.config),
        "losses": model.losses,
        "seconds": model.seconds,
        "notice": space.notice,
        "meaning": meaning,
        "columns": model.columns,
        "shares": model.saved_shares,
        "text_strings": space.words.lexicon.strings,
    }
    save_model(folder, "cate", arrays, space.vocabulary, details)


def load_fields(folder: str | os.PathLike[str], encoder: EncoderChoice) -> dict[str, Any]:
    """Return the fields of the `Result` that was saved."""
    model = load_model(folder, "cate")
    with reported_as_damage(user_path(folder) / "model.json"):
        fields = _fields(_from_format_1(model) if model.version == 1 else model)
    space, said = fields["space"], keyword(encoder)
    if said == NONE and space.reads_names:
        raise InputError(
            f"The model in {folder} was fitted with the encoder {space.meaning.reader.source}, "
            "and cannot do without it. Fit it again with --encoder=none."
        )
    if not said:
        if not space.reads_names:
            raise InputError(
                f"The model in {folder} was fitted without an encoder, and takes none."
            )
        meaning = dataclasses.replace(space.meaning, reader=space.meaning.reader.replaced(encoder))
        fields["space"] = dataclasses.replace(space, meaning=meaning)
    return fields


def _from_format_1(model: SavedModel) -> SavedModel:
    """It had no encoder, so its classifier goes by terms alone, and gave one label at most."""
    weights, details = model.arrays["classifier_weights"], model.details
    blank = np.zeros_like(weights[:, :-1])
    tables = {
        "meaning_weights": weights[:0],
        "pulls": lift(weights),
        "marks": blank,
        "is_mention": blank > 0,
    }
    tables |= {"term_names": blank[:0], "term_centre": blank[:0, 0], "term_cosines": blank[:0]}
    arrays = {f"classifier_{name}": table for name, table in tables.items()}
    arrays |= decision_arrays(Decision.fixed(blank.shape[1], 0.5), None)
    added = {"notice": "", "meaning": None, "config": details["config"] | {"encoder": "none"}}
    topics = [
        t | {"warnings": list(map(_warning_fields, t["warnings"]))} for t in details["topics"]
    ]
    added |= {"columns": [], "shares": None, "topics": topics}
    return model._replace(arrays=model.arrays | arrays, details=details | added)


def _warning_fields(text: str) -> tuple[str, str, str]:
    """Format 1 kept a warning as `kind: reason; advice`."""
    kind, _, rest = text.partition(": ")
    reason, _, advice = rest.partition("; ")
    return kind, f"{reason[:1].upper()}{reason[1:]}.", REMEDIES.get(kind, advice)


def _fields(model: SavedModel) -> dict[str, Any]:
    arrays, details = model.arrays, model.details
    words = saved_words(model)
    tables = {
        name.removeprefix("meaning_"): arrays[name]
        for name in arrays
        if name.startswith("meaning_")
    }
    meaning = CorpusVectors.from_saved(details["meaning"] | tables) if details["meaning"] else None
    vectors = (arrays[name] for name in _SPACE)
    return {
        "details": tuple(map(Topic.from_json, details["topics"])),
        "category_vectors": arrays["category_vectors"],
        "classifier": Classifier._make(arrays[f"classifier_{name}"] for name in Classifier._fields),
        "space": Space(
            words,
            model.vocabulary,
            *vectors,
            meaning=meaning,
            notice=details["notice"],
            index=arrays.get("document_index"),
        ),
        "config": Config(**details["config"]),
        "losses": details["losses"],
        "seconds": details["seconds"],
        "columns": tuple(details["columns"]),
        "decision": saved_decision(arrays),
        "review": saved_review(arrays),
        "saved_shares": details["shares"],
    }


def export(model: Model, folder: str | os.PathLike[str]) -> None:
    space, terms = model.space, model.space.term_table()["term"]
    tables = {
        "word_vectors.txt": (terms, space.word_vectors[space.trained], True),
        "category_vectors.txt": (model.names, model.category_vectors, False),
        "specificity.txt": (terms, space.specificity[space.trained, None], False),
    }
    with staged_folder(user_path(folder), "export") as stage:
        word2vec_files.write_topics(stage / "topics.txt", {t.name: t.terms for t in model.details})
        for name, table in tables.items():
            word2vec_files.write_vectors(stage / name, *table)
