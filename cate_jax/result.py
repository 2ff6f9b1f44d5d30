"""What `fit` returns."""

import dataclasses
import functools
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from cate_jax import formats
from cate_jax.classifier import Classifier, Labelling, label_documents
from cate_jax.config import Config
from cate_jax.mining import make_topics
from cate_jax.occurrences import Occurrences
from cate_jax.space import Space
from cate_jax.topics import Band, Topic, describe_topics, specificity_bands
from topic_core import Category, InputError, Timer, Vocabulary, encode, load_model, save_model
from topic_core.metrics import topic_npmi
from topic_core.staging import staged_folder
from topic_core.text.tokens import Words

_SPACE_ARRAYS = (
    "word_vectors",
    "context_vectors",
    "specificity",
    "passage_vectors",
    "passage_counts",
)
_WORDS_ARRAYS = ("ids", "offsets", "attached", "capital")


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Each category's terms, each document's label, and the vectors behind them."""

    details: tuple[Topic, ...]
    space: Space
    category_vectors: Float[np.ndarray, "category dim"]
    classifier: Classifier
    config: Config
    losses: list[float]  # per word, by epoch
    coherence: list[float]  # each topic's NPMI over the passages
    seconds: dict[str, float]  # by stage

    @property
    def topics(self) -> dict[str, list[str]]:
        """Each name as typed, and its terms, best first."""
        return {topic.name: list(topic.terms) for topic in self.details}

    @property
    def warnings(self) -> dict[str, list[str]]:
        """The categories that have thin evidence or have drifted, and what is wrong with them."""
        return {topic.name: topic.warnings for topic in self.details if topic.warnings}

    @functools.cached_property
    def documents(self) -> Labelling:
        """The labels of the documents that the model was fitted on."""
        return label_documents(self.classifier, self.space.corpus, list(self.topics))

    @property
    def vocabulary(self) -> Vocabulary:
        return self.space.vocabulary

    def top_terms(self, name: str, count: int | None = None) -> list[str]:
        """Return a category's terms. `count` may reach 20 past the listed ones."""
        topic = self.details[self._position(name)]
        return list(topic.terms) if count is None else (topic.terms + topic.further_terms)[:count]

    def coarse_to_fine(self, name: str, bands: int = 4, count: int = 5) -> list[Band]:
        """Return a category's terms in bands of rising specificity, as in the paper's Table 6."""
        topic = self.details[self._position(name)]
        return specificity_bands(topic, self.vocabulary, self.space.specificity, bands, count)

    def vector(self, term: str) -> Float[np.ndarray, "dim"]:
        return self.space.word_vectors[self.space.term_id(term)]

    def specificity(self, term: str) -> float:
        """Return κ: the higher, the narrower the term's meaning."""
        return float(self.space.specificity[self.space.term_id(term)])

    def predict(self, texts: Iterable[str | None]) -> Labelling:
        """Label new documents, tokenised just as the corpus was."""
        return label_documents(self.classifier, encode(texts, self.vocabulary), list(self.topics))

    def words(self) -> dict[str, Any]:
        """Return the columns of `words.csv`: each term that has a vector, most frequent first."""
        ids = np.flatnonzero(self.space.trained)
        return {
            "term": [self.vocabulary.terms[index] for index in ids],
            "count": self.vocabulary.counts[ids],
            "specificity": self.space.specificity[ids],
        }

    def metrics(self) -> dict[str, Any]:
        return {
            "tokens": len(self.space.words.ids),
            "terms": len(self.vocabulary),
            "epochs": len(self.losses),
            "scores": {"npmi": float(np.mean(self.coherence))},
            "categories": {
                topic.name: {"mentions": topic.mentions, "npmi": npmi, "warnings": topic.warnings}
                for topic, npmi in zip(self.details, self.coherence, strict=True)
            },
            "losses": self.losses,
        }

    def describe(self, coarse_to_fine: bool = False) -> str:
        sizes = Counter(self.documents.labels)
        bands = [self.coarse_to_fine(name) for name in self.topics] if coarse_to_fine else None
        return describe_topics(self.details, [sizes[name] for name in self.topics], bands)

    def __repr__(self) -> str:
        return self.describe()

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model, which holds the corpus's words, for `cate_jax.load` to read."""
        space = self.space
        arrays = {name: getattr(space, name) for name in _SPACE_ARRAYS}
        arrays |= {f"text_{name}": getattr(space.words, name) for name in _WORDS_ARRAYS}
        arrays |= {f"classifier_{k}": v for k, v in self.classifier._asdict().items()}
        details = {name: getattr(self, name) for name in ("losses", "coherence", "seconds")}
        details |= {
            "topics": [dataclasses.asdict(topic) for topic in self.details],
            "config": dataclasses.asdict(self.config),
            "text_strings": space.words.strings,
        }
        arrays["category_vectors"] = self.category_vectors
        save_model(folder, "cate", arrays, self.vocabulary, details)

    def export(self, folder: str | os.PathLike[str]) -> None:
        """Write topics, vectors and κ as the authors' program does. gensim opens the vectors."""
        terms, trained = self.words()["term"], self.space.trained
        tables = {
            "word_vectors.txt": (terms, self.space.word_vectors[trained], True),
            "category_vectors.txt": (list(self.topics), self.category_vectors, False),
            "specificity.txt": (terms, self.space.specificity[trained, None], False),
        }
        with staged_folder(Path(folder).expanduser()) as stage:
            formats.write_topics(stage / "topics.txt", self.topics)
            for name, table in tables.items():
                formats.write_vectors(stage / name, *table)

    def _position(self, name: str) -> int:
        spelled = self.vocabulary.spell([name, *self.topics])
        if spelled[0] not in spelled[1:]:
            raise InputError(f"There is no category {name!r}. There are: {', '.join(self.topics)}.")
        return spelled[1:].index(spelled[0])


def make_result(
    space: Space,
    found: Occurrences,
    categories: Sequence[Category],
    config: Config,
    timer: Timer,
    losses: list[float],
    category_vectors: Float[np.ndarray, "category dim"],
    chosen: Sequence[Sequence[int]] | None,
) -> Result:
    """Mine the topics from a trained space, and fit their classifier."""
    with timer("select"):
        topics, evidence = make_topics(
            found, categories, space.word_vectors, space.passage_vectors, config.num_terms, chosen
        )
        index = space.vocabulary.index
        rows = [np.searchsorted(found.ids, [index[term] for term in t.terms]) for t in topics]
        coherence = topic_npmi(found.passages.T, [row.tolist() for row in rows]).tolist()
    with timer("classify"):
        idf = space.trained * np.log(2 + len(found.corpus) / (1 + space.vocabulary.counts))
        weights = 5 * space.word_vectors @ (evidence.centres - evidence.centres.mean(0)).T
        classifier = Classifier(idf.astype(np.float32), weights, np.zeros(len(topics), np.float32))
    return Result(
        topics, space, category_vectors, classifier, config, losses, coherence, timer.seconds
    )


def load(folder: str | os.PathLike[str]) -> Result:
    """Read a model that `Result.save` or the command line wrote."""
    arrays, vocabulary, details = load_model(folder, "cate")
    words = Words(details["text_strings"], *(arrays[f"text_{name}"] for name in _WORDS_ARRAYS))
    return Result(
        details=tuple(map(Topic.from_json, details["topics"])),
        space=Space(words, vocabulary, *(arrays[name] for name in _SPACE_ARRAYS)),
        category_vectors=arrays["category_vectors"],
        classifier=Classifier(*(arrays[f"classifier_{name}"] for name in Classifier._fields)),
        config=Config(**details["config"]),
        losses=details["losses"],
        coherence=details["coherence"],
        seconds=details["seconds"],
    )
