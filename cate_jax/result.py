"""What `fit` returns."""

import dataclasses
import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from jaxtyping import Float

from cate_jax import saving
from cate_jax.config import Config
from cate_jax.labelling.classifier import deciding_terms
from cate_jax.labelling.features import term_counts
from cate_jax.labelling.reading import first_decision, read_texts
from cate_jax.model import Model
from cate_jax.paper_figures import epoch_maps, equal_bands, paper_bands
from cate_jax.queries import neighbours
from cate_jax.queries.best_documents import Example, documents_of_term
from cate_jax.queries.corrections import Rejections, all_rejections, with_additions, without
from cate_jax.queries.proposals import Proposal, propose_topics
from cate_jax.queries.remining import choose_again, mine, space_for
from cate_jax.queries.tree_names import TreeNames, parse_tree
from cate_jax.queries.trees import Tree, mine_tree
from cate_jax.selection.topics import Band, describe_topic, specificity_bands
from cate_jax.view import make_view
from topic_core import CategoryNames, InputError, Timer, parse_categories
from topic_core.arrays.vectors import unit_rows
from topic_core.categories.names import parse_entries, position_of, require_position
from topic_core.encoder.any_encoder import EncoderChoice
from topic_core.encoder.corpus_vectors import given_vectors
from topic_core.findings.sizes import count_notes, describe_sizes
from topic_core.findings.view import View
from topic_core.labelling.documents import Labelling
from topic_core.labelling.reading import Reading, Vectors
from topic_core.model_inputs import ModelInput, new_corpora
from topic_core.predictor import Predictor
from topic_core.settings import positive
from topic_core.text.corpus import Corpus
from topic_core.text.tf_idf import tf_idf

_LOST = (
    "What was learned from verdicts on another file was for other names or seeds. Give them again."
)
_METHOD = "It learned word vectors from the corpus, guided by the topics' names."


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Result(Model, Predictor):  # type: ignore[override]
    """Each category's terms, each document's label, and the vectors behind them."""

    @property
    def topics(self) -> dict[str, list[str]]:
        """Each name as typed, and its terms, best first."""
        return {topic.name: list(topic.terms) for topic in self.details}

    @property
    def notice(self) -> str:
        """Says so if the default encoder could not be had. Otherwise it is empty."""
        return self.space.notice

    @functools.cached_property
    def documents(self) -> Labelling:  # type: ignore[override]
        """The labels of the documents that the model was fitted on."""
        return self._label_corpus()

    def coarse_to_fine(self, name: str, bands: int = 4, count: int = 5) -> list[Band]:
        """Return a category's terms in bands of rising specificity, as in the paper's Table 6."""
        topic = self.details[require_position(name, self.names)]
        return specificity_bands(
            topic, self.vocabulary, self.space.specificity, positive(bands), count
        )

    def vector(self, term: str) -> Float[np.ndarray, "dim"]:
        return self.space.word_vectors[self.space.term_id(term)]

    def specificity(self, term: str) -> float:
        """Return κ: the higher, the narrower the term's meaning."""
        return float(self.space.specificity[self.space.term_id(term)])

    def predict(
        self,
        texts: ModelInput,
        vectors: Any = None,
        *,
        terms: Iterable[str] | None = None,
        progress: bool = False,
    ) -> Labelling:
        """Label new documents of any length, read just as the corpus was.

        `vectors` are their encoder's vectors, if you have them already. `terms` names the columns
        of a count matrix, where they are not those of the training.
        """
        return self._predict(texts, terms, vectors, progress)

    def embed(self, texts: ModelInput) -> Float[np.ndarray, "document dim"]:
        """Return a unit vector for each document, or zeros if it has no known term."""
        counts = map(term_counts, new_corpora(texts, None, self.columns, self.vocabulary))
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
        complete: bool | None = None,
        one_label: bool | None = None,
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
            complete: Whether every text has one of the categories; as before unless given.
            one_label: Whether a text has one at most; as before unless given.
        """
        present = [topic.category for topic in self.details]
        kept = without(present if categories is None else parse_categories(categories), drop)
        named = with_additions(kept, add)
        said: dict[str, Any] = {"complete": complete, "one_label": one_label}
        config = self._asking(num_terms, check_spelling)
        config = dataclasses.replace(config, **{k: v for k, v in said.items() if v is not None})
        timer = Timer()
        with timer("prepare"):
            space = space_for(self.space, named, config, known=present)
            rejected = all_rejections(space, self.details, named, reject)
        learned = dict(zip(present, self.category_vectors, strict=True))
        mined = mine(space, named, config, timer, rejected, learned=learned)
        with timer("label"):
            decision, names = first_decision(mined.classifier, space), [c.name for c in named]
            elsewhere = self.decision.without_corpus_verdicts().corrections
            if elsewhere and space.vocabulary is self.vocabulary and names == self.names:
                decision = self.decision.without_corpus_verdicts()
            elif elsewhere:
                space = dataclasses.replace(space, notice=f"{space.notice} {_LOST}".strip())
            result = Result(
                *mined, space, config, self.losses, timer.seconds, decision, columns=self.columns
            )
            return (
                result.with_verdicts(self.review.verdicts.renamed(self.names, names))
                if self.review
                else result
            )

    def nearest_terms(self, term: str, count: int = 10) -> list[tuple[str, float]]:
        """Return the terms whose vectors are nearest, with their cosines."""
        space = self.space.with_terms([term])
        return neighbours.nearest_terms(space, space.term_id(term), count)

    def best_documents(self, name_or_term: str, count: int = 5) -> list[Example]:
        """Return the corpus's documents that best show a category, or else a term."""
        position = position_of(name_or_term, self.names)
        if position is None:
            space = self.space.with_terms([name_or_term])
            scores = documents_of_term(space, space.term_id(name_or_term), positive(count))
        else:
            scores = self.findings.best_documents(position, positive(count))
        return [Example(row, score, self.space.words.text(row)) for row, score in scores.items()]

    def expand(self, examples: str | Iterable[str], count: int = 10) -> list[str]:
        """Return more terms of the examples' kind: other countries for `"japan, france"`."""
        terms = [term for entry in parse_entries(examples) for term in entry.terms]
        if not terms:
            raise InputError('Give some example terms, as in "japan, france".')
        space = self.space.with_terms(terms)
        return neighbours.expand_set(space, [space.term_id(term) for term in terms], count)

    def propose_topics(self, count: int = 8) -> list[Proposal]:
        """Return up to `count` topics of the documents that the names do not cover."""
        categories = [topic.category for topic in self.details]
        return propose_topics(self.space, categories, self.documents, positive(count), self.config)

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
        reader, warnings = self.space.meaning and self.space.meaning.reader, self.warnings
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
                    "warnings": warnings.get(t.name, []),
                }
                for t in self.details
            },
            "losses": self.losses,
        }

    def describe(self, coarse_to_fine: bool = False) -> str:
        """Lay the topics out for a terminal, with anything that the reader should know of them."""
        warnings, lines = self.warnings, [self.notice]
        for name, topic, size in zip(
            self.names, self.details, describe_sizes(self.documents), strict=True
        ):
            bands = self.coarse_to_fine(name) if coarse_to_fine else ()
            lines.append(describe_topic(topic, size, warnings.get(name, ()), bands))
        return "\n".join(filter(None, [*lines, *self.space.notes, *count_notes(self.documents)]))

    def __repr__(self) -> str:
        return self.describe()

    def _view_of(self, documents: Labelling, texts: Sequence[str | None] | None = None) -> View:
        return make_view(
            self.space,
            dict(zip(self.names, self.details, strict=True)),
            documents,
            self.losses,
            notes=[_METHOD],
            leanings=self.classifier.leanings,
            weigh=lambda rows, _: documents.probabilities[rows],
            texts=texts,
        )

    def _view(self) -> View:
        view, notes = self._view_of(self.documents), [_METHOD, *self.space.notes]
        corpus, meanings = self.space.corpus, self.space.vectors_of
        return dataclasses.replace(view, corpus=corpus, meanings=meanings, notes=notes)

    @property
    def _corpus(self) -> Corpus:
        return self.space.corpus

    def _read(self, part: Corpus, vectors: np.ndarray) -> Reading:
        return read_texts(self.classifier, part, vectors)

    @property
    def _corpus_vectors(self) -> Vectors:
        return self.space.vectors_of

    def _new_vectors(self, given: Any, documents: Callable[[], int], progress: bool) -> Vectors:
        meaning = self.space.meaning
        if meaning is None or meaning.is_sampled:
            return super()._new_vectors(given, documents, progress)
        if given is None:
            return lambda part, _: meaning.read(part, progress)
        table = given_vectors(given, documents(), meaning.width)
        return lambda _, rows: table[rows]

    @property
    def _term_vectors(self) -> np.ndarray:
        return self.space.centred_vectors

    def _explained(self, labelling: Labelling, reading: Reading) -> Labelling:
        deciding = deciding_terms(reading.terms, self.classifier.pulls, labelling.topic).tolist()
        terms = [[self.vocabulary.terms[term] for term in row if term >= 0] for row in deciding]
        return dataclasses.replace(labelling, terms=terms)

    def _with_terms_of(self, documents: Labelling) -> "Result":
        return dataclasses.replace(self, details=choose_again(self, documents))

    def _further_terms(self, position: int) -> list[str]:
        return self.details[position].further_terms

    def _tables(self) -> dict[str, Callable[[], Mapping[str, Any]]]:
        bands = {"coarse_to_fine": lambda: equal_bands(self), "table_6": lambda: paper_bands(self)}
        return super()._tables() | bands

    def _figures(self, labels: Any, groups: Any) -> dict[str, Callable[[], Any]]:
        from topic_core.report.figures import scatters, table

        return super()._figures(labels, groups) | {
            "epochs": lambda: scatters(epoch_maps(self, self.view())),
            "coarse_to_fine": lambda: table(equal_bands(self)),
            "table_6": lambda: table(paper_bands(self)),
        }

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model, which holds the corpus's words, for `cate_jax.load` to read."""
        saving.save(dataclasses.replace(self, saved_shares=self.corpus_shares), folder)

    def export(self, folder: str | os.PathLike[str]) -> None:
        """Write topics, vectors and κ as the authors' program does. gensim opens the vectors."""
        saving.export(self, folder)


def load(folder: str | os.PathLike[str], encoder: EncoderChoice = "auto") -> Result:
    """Read a model that `Result.save` or the command line wrote.

    Its encoder is found again by name when it is needed. Give `encoder` if that was an object, or
    is now in another place. One with other weights is refused.
    """
    return Result(**saving.load_fields(folder, encoder))
