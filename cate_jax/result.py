"""What `fit` returns."""

import dataclasses
import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from jaxtyping import Float

from cate_jax import saving
from cate_jax.config import Config
from cate_jax.embedding.epochs import Snapshot
from cate_jax.embedding.space import Space
from cate_jax.labelling.classifier import Classifier, Labelling, label_documents
from cate_jax.labelling.features import term_counts, tf_idf
from cate_jax.queries import neighbours
from cate_jax.queries.corrections import (
    Rejections,
    all_rejections,
    position_of,
    require_position,
    with_additions,
    without,
)
from cate_jax.queries.proposals import Proposal, propose_topics
from cate_jax.queries.trees import Tree, TreeNames, mine_tree, parse_tree
from cate_jax.selection.mining import mine, space_for
from cate_jax.selection.topics import Band, Topic, describe_topics, specificity_bands
from topic_core import CategoryNames, InputError, Timer, Vocabulary, parse_categories
from topic_core.arrays.vectors import unit_rows
from topic_core.categories.names import parse_entries
from topic_core.encoder.corpus_vectors import given_vectors
from topic_core.encoder.reader import EncoderChoice
from topic_core.result import Showable
from topic_core.text.corpus import encode, encode_batches
from topic_core.text.words.batches import text_batches

if TYPE_CHECKING:
    from topic_core.findings.view import View


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Result(Showable):
    """Each category's terms, each document's label, and the vectors behind them."""

    details: tuple[Topic, ...]
    category_vectors: Float[np.ndarray, "category dim"]
    classifier: Classifier
    space: Space
    config: Config
    losses: list[float]  # per word, by epoch
    seconds: dict[str, float]  # by stage
    snapshots: tuple[Snapshot, ...] = ()  # by epoch, if `fit` was asked for them; never saved

    @property
    def names(self) -> list[str]:
        return [topic.name for topic in self.details]

    @property
    def topics(self) -> dict[str, list[str]]:
        """Each name as typed, and its terms, best first."""
        return {topic.name: list(topic.terms) for topic in self.details}

    @property
    def warnings(self) -> dict[str, list[str]]:
        """The categories that have thin evidence or have drifted, and what is wrong with them."""
        return {topic.name: topic.warnings for topic in self.details if topic.warnings}

    @property
    def notice(self) -> str:
        """Says so if the default encoder could not be had. Otherwise it is empty."""
        return self.space.notice

    @functools.cached_property
    def documents(self) -> Labelling:
        """The labels of the documents that the model was fitted on."""
        return label_documents(
            self.classifier, self.space.corpus, self.space.document_meanings, self.names
        )

    @property
    def vocabulary(self) -> Vocabulary:
        return self.space.vocabulary

    def top_terms(self, name: str, count: int | None = None) -> list[str]:
        """Return a category's terms. `count` may reach 20 past the listed ones."""
        topic = self.details[require_position(name, self.names)]
        return list(topic.terms) if count is None else (topic.terms + topic.further_terms)[:count]

    def coarse_to_fine(self, name: str, bands: int = 4, count: int = 5) -> list[Band]:
        """Return a category's terms in bands of rising specificity, as in the paper's Table 6."""
        topic = self.details[require_position(name, self.names)]
        return specificity_bands(
            topic, self.vocabulary, self.space.specificity, _positive(bands), count
        )

    def vector(self, term: str) -> Float[np.ndarray, "dim"]:
        return self.space.word_vectors[self.space.term_id(term)]

    def specificity(self, term: str) -> float:
        """Return κ: the higher, the narrower the term's meaning."""
        return float(self.space.specificity[self.space.term_id(term)])

    def predict(
        self, texts: Iterable[str | None], vectors: Any = None, *, progress: bool = False
    ) -> Labelling:
        """Label new documents of any length, read just as the corpus was.

        `vectors` are their encoder's vectors, if you have them already.
        """
        meaning, label = self.space.meaning, functools.partial(label_documents, self.classifier)
        if meaning is None or meaning.is_sampled:
            if vectors is not None:
                raise InputError("This model labels texts by their terms alone. Leave out vectors.")
            parts = encode_batches(texts, self.vocabulary)
            return Labelling.joined([label(part, None, self.names) for part in parts])
        if vectors is not None:
            corpus = encode(texts, self.vocabulary)
            return label(corpus, given_vectors(vectors, len(corpus), meaning.width), self.names)
        batches = (encode(batch.to_pylist(), self.vocabulary) for batch in text_batches(texts))
        labelled = [label(part, meaning.read(part, progress), self.names) for part in batches]
        return Labelling.joined(
            labelled or [label(encode([], self.vocabulary), meaning.vectors, self.names)]
        )

    def embed(self, texts: Iterable[str | None]) -> Float[np.ndarray, "document dim"]:
        """Return a unit vector for each document, or zeros if it has no known term."""
        counts = map(term_counts, encode_batches(texts, self.vocabulary))
        idf, words = self.classifier.idf, self.space.centred_vectors
        return np.concatenate([unit_rows(tf_idf(part, idf) @ words) for part in counts])

    def remine(
        self,
        categories: CategoryNames | None = None,
        *,
        add: CategoryNames = (),
        drop: CategoryNames = (),
        reject: Rejections = (),
        num_terms: int | None = None,
        check_spelling: bool = True,
    ) -> "Result":
        """Mine new or corrected categories from the same vectors, without training again.

        Args:
            categories: Names in place of the present ones.
            add: More names, or more seeds for a present name: `"mexico, britain: london"`.
            drop: Names to leave out. The others keep their seeds and rejections.
            reject: Terms not to list, under any category (`"corn"`) or one (`"japan: corn"`).
                They stay rejected in later calls.
            num_terms: A new length for the lists.
            check_spelling: Whether to stop at a new name that looks like a typing error.
        """
        present = [topic.category for topic in self.details]
        kept = without(present if categories is None else parse_categories(categories), drop)
        named = with_additions(kept, add)
        config = self._asking(num_terms, check_spelling)
        timer = Timer()
        with timer("prepare"):
            space = space_for(self.space, named, config, known=present)
            rejected = all_rejections(space, self.details, named, reject)
        learned = dict(zip(present, self.category_vectors, strict=True))
        mined = mine(space, named, config, timer, rejected, learned=learned)
        return Result(*mined, space, config, self.losses, timer.seconds)

    def nearest_terms(self, term: str, count: int = 10) -> list[tuple[str, float]]:
        """Return the terms whose vectors are nearest, with their cosines."""
        space = self.space.keeping([term])
        return neighbours.nearest_terms(space, space.term_id(term), count)

    def best_documents(self, name_or_term: str, count: int = 5) -> list[neighbours.Example]:
        """Return the corpus's documents that best show a category, or else a term."""
        position = position_of(name_or_term, self.names)
        if position is None:
            space = self.space.keeping([name_or_term])
            scores = neighbours.term_scores(space, space.term_id(name_or_term))
        else:
            scores = neighbours.category_scores(self.space, self.documents, self.details[position])
        return neighbours.best_documents(self.space, scores, count)

    def expand(self, examples: str | Iterable[str], count: int = 10) -> list[str]:
        """Return more terms of the examples' kind: other countries for `"japan, france"`."""
        terms = [term for entry in parse_entries(examples) for term in entry.terms]
        if not terms:
            raise InputError('Give some example terms, as in "japan, france".')
        space = self.space.keeping(terms)
        return neighbours.expand_set(space, [space.term_id(term) for term in terms], count)

    def propose_topics(self, count: int = 8) -> list[Proposal]:
        """Return up to `count` topics of the documents that the names do not cover."""
        categories = [topic.category for topic in self.details]
        return propose_topics(self.space, categories, self.documents, _positive(count), self.config)

    def mine_tree(
        self, paths: TreeNames, num_terms: int | None = None, *, check_spelling: bool = True
    ) -> Tree:
        """Mine names such as `"sports > tennis, sports > golf, music"`, each within its parent."""
        config = self._asking(num_terms, check_spelling)
        return mine_tree(self.space, parse_tree(paths), config, self.details, self.losses)

    def _asking(self, num_terms: int | None, check_spelling: bool) -> Config:
        size = num_terms or self.config.num_terms
        return dataclasses.replace(self.config, num_terms=size, check_spelling=check_spelling)

    def words(self) -> dict[str, Any]:
        """Return the columns of `words.csv`: each term that has a vector, most frequent first."""
        return self.space.term_table()

    def metrics(self) -> dict[str, Any]:
        reader = self.space.meaning and self.space.meaning.reader
        return {
            "encoder": reader.source._asdict() if reader else None,
            "tokens": len(self.space.words.ids),
            "terms": len(self.vocabulary),
            "epochs": len(self.losses),
            "scores": {"npmi": float(np.mean([topic.coherence for topic in self.details]))},
            "categories": {
                t.name: {
                    "mentions": t.mentions,
                    "npmi": t.coherence,
                    "anchoring": t.anchoring,
                    "warnings": t.warnings,
                }
                for t in self.details
            },
            "losses": self.losses,
        }

    def describe(self, coarse_to_fine: bool = False) -> str:
        bands = [self.coarse_to_fine(name) for name in self.names] if coarse_to_fine else None
        sizes = [self.documents.sizes[name] for name in self.names]
        in_scope = [self.documents.likely[name] for name in self.names]
        topics = describe_topics(self.details, sizes, bands, in_scope)
        return "\n".join(filter(None, [self.notice, topics, *self.space.notes]))

    def __repr__(self) -> str:
        return self.describe()

    def view(
        self, texts: Sequence[str | None] | None = None, labelling: Labelling | None = None
    ) -> "View":
        """Describe the result for a report: of its own corpus, or of newly labelled `texts`."""
        from cate_jax.view import view

        return view(self, texts, labelling)

    def _tables(self) -> dict[str, Callable[[], Mapping[str, Any]]]:
        from cate_jax.view import tables

        return super()._tables() | tables(self)

    def _figures(self, labels: Any, groups: Any) -> dict[str, Callable[[], Any]]:
        from cate_jax.view import figures

        return super()._figures(labels, groups) | figures(self)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model, which holds the corpus's words, for `cate_jax.load` to read."""
        saving.save(self, folder)

    def export(self, folder: str | os.PathLike[str]) -> None:
        """Write topics, vectors and κ as the authors' program does. gensim opens the vectors."""
        saving.export(self, folder)


def _positive(count: int) -> int:
    if count < 1:
        raise InputError(f"Ask for at least 1, not {count}.")
    return count


def load(folder: str | os.PathLike[str], encoder: EncoderChoice = "auto") -> Result:
    """Read a model that `Result.save` or the command line wrote.

    Its encoder is found again by name when it is needed. Give `encoder` if that was an object, or
    is now in another place. One with other weights is refused.
    """
    return Result(**saving.load_fields(folder, encoder))
