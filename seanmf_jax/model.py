"""A trained model: what is saved, and what labels new texts."""

import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from jaxtyping import Float, Int

from seanmf_jax.config import Config
from seanmf_jax.matrices.sample import PART_TOKENS, draw_sample
from seanmf_jax.topics.coherence import coherence, distinctness, paper_pmi
from seanmf_jax.topics.weights import Topics, leading
from topic_core.errors import InputError
from topic_core.paths import user_path
from topic_core.settings import pop_fields
from topic_core.storage.model_folder import load_model, reported_as_damage, save_model
from topic_core.text.corpus import Corpus, encode_batches, encode_words
from topic_core.text.count_matrix import Texts, is_counts, read_counts
from topic_core.text.ragged import Bags
from topic_core.text.vocabulary import Vocabulary

_BLOCK_WEIGHTS = 2**22  # texts x topics that are weighed at once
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
    columns: tuple[str, ...] = ()  # of the count matrix that it was fitted on, if any

    def __repr__(self) -> str:
        return f"Model({len(self.names)} topics, {len(self.term_ids):,} terms)"

    @property
    def topics(self) -> dict[str, list[str]]:
        """Each topic's terms, best first."""
        return self.top_terms()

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

    def transform(
        self, texts: Texts, terms: Iterable[str] | None = None
    ) -> Float[np.ndarray, "text topic"]:
        """Return each text's shares of the topics. Zeros, if none has any of its terms.

        `terms` names the columns of a count matrix, where they are not those of the training.
        """
        return np.concatenate(list(self._weights(texts, terms)))

    def predict(self, texts: Texts, terms: Iterable[str] | None = None) -> list[str]:
        """Return each text's leading topic, or "" if no topic has any of its terms."""
        return self.assign(texts, terms).labels

    def assign(self, texts: Texts, terms: Iterable[str] | None = None) -> Assignment:
        """Return each text's leading topic and its share, without ever holding all the weights."""
        blocks = [(leading(block), block.max(axis=1)) for block in self._weights(texts, terms)]
        topic, confidence = map(np.concatenate, zip(*blocks, strict=True))
        return Assignment(self._named(topic), topic, confidence)

    def score(self, corpus: Corpus) -> dict[str, float]:
        """Return the NPMI, diversity and the paper's PMI of the topics' first ten terms.

        They are counted in the corpus's distinct documents, or in a sample of a large one.
        """
        bags = draw_sample(self._encoded(corpus), self.config).of_terms(self.term_ids)
        return {
            "npmi": coherence(self.learned, bags),
            "diversity": distinctness(self.learned),
            "pmi": paper_pmi(bags.counts(), self.learned.top_terms),
        }

    def labels(self, weights: Float[np.ndarray, "text topic"]) -> list[str]:
        """Return the name of the leading topic in each row of weights."""
        return self._named(leading(weights))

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
            "columns": self.columns,
        }
        save_model(folder, KIND, arrays, self.vocabulary, details)

    def _named(self, topics: Int[np.ndarray, "text"]) -> list[str]:
        return np.array([*self.names, ""], object)[topics].tolist()

    def _weights(self, texts: Texts, terms: Iterable[str] | None) -> Iterator[np.ndarray]:
        yield np.zeros((0, len(self.names)), np.float32)  # in case there are no texts
        size = _BLOCK_WEIGHTS // len(self.names)
        for counts in self._counts(texts, terms):
            for first in range(0, counts.shape[0], size):
                yield self.learned.weigh(counts[first : first + size], self.config)

    def _counts(self, texts: Any, terms: Iterable[str] | None) -> Iterator[scipy.sparse.csr_array]:
        """Yield runs of texts as counts of the model's terms."""
        if terms is not None or is_counts(texts):
            yield self._from_columns(texts, terms)
            return
        parts = (
            map(self._encoded, texts.parts(PART_TOKENS))
            if isinstance(texts, Corpus)
            else encode_batches(texts, self.vocabulary)
        )
        yield from (Bags.of(part).of_terms(self.term_ids).counts() for part in parts)

    def _encoded(self, corpus: Corpus) -> Corpus:
        """A corpus built apart has its own phrases and frequency cut, so start from its words."""
        own = corpus.vocabulary is self.vocabulary
        return corpus if own else encode_words(corpus.words, self.vocabulary)

    def _from_columns(self, counts: Any, terms: Iterable[str] | None) -> scipy.sparse.csr_array:
        if terms is None and not self.columns:
            raise InputError(
                "This model was not fitted on a count matrix, so it needs the names of the "
                "columns: call the model's predict with terms=vectorizer.get_feature_names_out()."
            )
        matrix, names = read_counts(counts, self.columns if terms is None else terms)
        if self.vocabulary.settings.lowercase:
            names = [name.lower() for name in names]
        index = {term: row for row, term in enumerate(self.terms)}
        rows = np.array([index.get(name, -1) for name in names], np.int32)
        # As documents, the columns hold one term or none.
        columns = Bags(rows[rows >= 0], np.append(0, np.cumsum(rows >= 0)), len(index))
        return (matrix @ columns.counts()).sorted_indices()


def load(folder: str | os.PathLike[str]) -> Model:
    """Read a model that `save` or the command line wrote."""
    arrays, vocabulary, details, _ = load_model(folder, KIND)
    with reported_as_damage(user_path(folder) / "model.json"):
        top = [np.array(terms, np.int64) for terms in details["top_terms"]]
        topics = Topics(arrays["term_factor"], arrays["term_weights"], arrays.get("votes"), top)
        config, names = Config(**pop_fields(details["config"], Config)), tuple(details["names"])
        columns = tuple(details.get("columns", ()))
        model = Model(names, topics, vocabulary, arrays["term_ids"], config, columns)
        model.top_terms()  # fails here, and not in use, if the lists do not fit the arrays
    return model
