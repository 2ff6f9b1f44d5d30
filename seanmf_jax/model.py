"""A trained model: what is saved, and what labels new texts."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from seanmf_jax.bags import Bags
from seanmf_jax.coherence import coherence, distinctness, paper_pmi
from seanmf_jax.config import Config
from seanmf_jax.topics import Topics
from topic_core.model_folder import load_model, save_model
from topic_core.text.corpus import Corpus, encode, encode_words
from topic_core.text.vocabulary import Vocabulary

KIND = "seanmf"


class Assignment(NamedTuple):
    """Each text's leading topic."""

    labels: list[str]  # "" if no topic has any of its terms
    topic: Int[np.ndarray, "text"]  # the label's place in `Model.names`, or -1
    confidence: Float[np.ndarray, "text"]  # that topic's share of the text


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Model:
    names: tuple[str, ...]  # a category's name as typed, or the topic's number
    learned: Topics
    vocabulary: Vocabulary
    term_ids: Int[np.ndarray, "term"]  # each row of W, as an id in the vocabulary
    config: Config

    def __repr__(self) -> str:
        return f"Model({len(self.names)} topics, {len(self.term_ids):,} terms)"

    @property
    def topics(self) -> Topics:
        return self.learned

    @property
    def terms(self) -> list[str]:
        """The term of each row of `learned.term_factor`."""
        return [self.vocabulary.terms[index] for index in self.term_ids]

    def top_terms(self) -> dict[str, list[str]]:
        """Return each topic's terms, best first."""
        return {
            name: [self.vocabulary.terms[index] for index in self.term_ids[terms]]
            for name, terms in zip(self.names, self.learned.top_terms, strict=True)
        }

    def describe(self, sizes: Mapping[str, int]) -> str:
        """Return a line for each topic: its name, its number of documents and its terms."""
        width = max(map(len, self.names))
        lines = [
            f"{name:>{width}} {sizes.get(name, 0):>9,}  {', '.join(terms)}"
            for name, terms in self.top_terms().items()
        ]
        if sizes.get(""):
            lines.append(f"Documents without a term of any topic: {sizes['']:,}.")
        return "\n".join(lines)

    def transform(self, texts: Iterable[str | None] | Corpus) -> Float[np.ndarray, "text topic"]:
        """Return each text's shares of the topics. Zeros, if none has any of its terms."""
        # A corpus built apart has its own phrases and frequency cut, so start from its words.
        corpus = (
            encode_words(texts.words, self.vocabulary)
            if isinstance(texts, Corpus)
            else encode(texts, self.vocabulary)
        )
        return self.learned.weigh(Bags.of(corpus, self.term_ids), self.config)

    def predict(self, texts: Iterable[str | None] | Corpus) -> list[str]:
        """Return each text's leading topic, or "" if no topic has any of its terms."""
        return self.labels(self.transform(texts))

    def assign(self, texts: Iterable[str | None] | Corpus) -> Assignment:
        """Return each text's leading topic and its share."""
        weights = self.transform(texts)
        leading = np.where(weights.any(axis=1), weights.argmax(axis=1), -1)
        return Assignment(self.labels(weights), leading, weights.max(axis=1))

    def score(self, corpus: Corpus) -> dict[str, float]:
        """Return the NPMI, diversity and the paper's PMI of the topics' first ten terms."""
        bags = Bags.of(corpus, self.term_ids)
        return {
            "npmi": coherence(self.learned, bags),
            "diversity": distinctness(self.learned),
            "pmi": paper_pmi(bags.counts(), self.learned.top_terms),
        }

    def labels(self, weights: Float[np.ndarray, "text topic"]) -> list[str]:
        """Return the name of the leading topic in each row of weights."""
        leading = np.where(weights.any(axis=1), weights.argmax(axis=1), -1)
        return np.array([*self.names, ""], object)[leading].tolist()

    def save(self, folder: str | os.PathLike[str]) -> None:
        topics = self.learned
        arrays = {
            "term_ids": self.term_ids,
            "term_factor": topics.term_factor,
            "term_weights": topics.term_weights,
        } | ({} if topics.votes is None else {"votes": topics.votes})
        details = {
            "names": self.names,
            "top_terms": topics.top_terms,
            "config": dataclasses.asdict(self.config),
        }
        save_model(folder, KIND, arrays, self.vocabulary, details)


def load(folder: str | os.PathLike[str]) -> Model:
    """Read a model that `save` or the command line wrote."""
    arrays, vocabulary, details = load_model(folder, KIND)
    top_terms = [np.array(terms, np.int64) for terms in details["top_terms"]]
    topics = Topics(arrays["term_factor"], arrays["term_weights"], arrays.get("votes"), top_terms)
    config = Config(**details["config"])
    return Model(tuple(details["names"]), topics, vocabulary, arrays["term_ids"], config)
