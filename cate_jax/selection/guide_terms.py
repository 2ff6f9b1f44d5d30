"""Choose, between epochs, the terms that the topic loss pulls towards each category."""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np
from jaxtyping import Float, Int

from cate_jax.config import Config
from cate_jax.embedding.loss import Parameters
from cate_jax.labelling.signals import Features
from cate_jax.selection.ranking import class_shares, select_by_rank, top_rows
from topic_core import Mentions
from topic_core.arrays.shapes import bucket
from topic_core.arrays.vectors import unit_rows
from topic_core.labelling.evidence import nearness

_CONFIDENT_SHARE = 0.3  # of the passages, shared equally among the categories


class Guide:
    """Each category's terms in the topic loss: its seeds, and those that are chosen."""

    def __init__(
        self,
        mentions: Sequence[Mentions],
        features: Callable[[], Features],
        specificity: Callable[[Parameters], np.ndarray],
        config: Config,
    ) -> None:
        """`specificity` gives the κ that a result with such parameters would report."""
        self.mentions, self._features = mentions, features
        self.specificity, self.config = specificity, config
        self.by_rank = config.selection == "rank_product"

    @functools.cached_property
    def features(self) -> Features:
        """They are made when first needed, so that training can compile while the encoder reads."""
        return self._features()

    @property
    def identity(self) -> list[object]:
        """What the choices depend on beside the text and the config, to name checkpoints by."""
        features = self.features
        words = ([m.terms, *m.name_words, *m.described_words] for m in self.mentions)
        vectors = (
            [*features.names, features.meaning.vectors]
            if features.meaning and features.names
            else []
        )
        return [[[ids.tolist() for ids in own] for own in words], *vectors]

    def table(self, terms: list[list[int]] | None = None) -> Int[np.ndarray, "category term"]:
        """Return the seeds and `terms` in one shape for all epochs, so that none compiles anew."""
        most = self.config.num_terms if self.by_rank else self.config.guide_terms
        table = empty_table(len(self.mentions), max(len(m.seeds) for m in self.mentions) + most)
        for row, mention, own in zip(
            table, self.mentions, terms or [[]] * len(table), strict=False
        ):
            row[: len(mention.seeds) + len(own)] = [*mention.seeds, *own]
        return table

    def terms(self, table: Int[np.ndarray, "category term"]) -> list[list[int]]:
        """Undo `table`."""
        rows = zip(table, self.mentions, strict=False)
        return [row[row >= 0][len(mention.seeds) :].tolist() for row, mention in rows]

    def start(
        self, word_vectors: np.ndarray
    ) -> tuple[np.ndarray, Int[np.ndarray, "category term"]]:
        """Return the categories' vectors and the table of terms, for the end of the warm-up."""
        vectors, terms = place_categories(self.features, self._real(word_vectors), self.config)
        return vectors, self.table(terms)

    def next(self, parameters: Parameters, table: np.ndarray, done: float) -> np.ndarray:
        """Return the table for the next epoch. Eq. 12 adds terms as `done` goes from 0 to 1."""
        size, terms = math.ceil(done * self.config.num_terms - 1e-9), self.terms(table)
        if not self.by_rank or min(map(len, terms)) >= size:
            return table
        words, categories = (
            self._real(parameters.word_vectors),
            np.asarray(parameters.category_vectors),
        )
        tables = (words, self.specificity(parameters), categories)
        return self.table(
            select_by_rank(self.features.found, *tables, terms, size, self.config.shortlist)
        )

    def _real(self, table: object) -> np.ndarray:
        return np.asarray(table)[: len(self.features.vocabulary)]


def empty_table(categories: int = 0, terms: int = 0) -> Int[np.ndarray, "category term"]:
    return np.full((bucket(categories, least=12), bucket(terms, least=16)), -1, np.int32)


def place_categories(
    features: Features, word_vectors: Float[np.ndarray, "vocab dim"], config: Config
) -> tuple[Float[np.ndarray, "category dim"], list[list[int]]]:
    """Return each category's vector, between its name and its guide terms, and those terms.

    They are the terms that best mark the passages that are most clearly near the name. Eq. 12 has
    none to start with.
    """
    found, names = features.found, features.name_directions(word_vectors)
    if config.selection == "rank_product" or not config.guide_terms:
        return names, [[] for _ in names]
    near = nearness(features.signals(word_vectors, config.related_cosine), config)
    near *= near == near.max(1, keepdims=True)
    least = np.quantile(near, 1 - _CONFIDENT_SHARE / len(names), axis=0)
    confident = ((near >= least) & (near > 0)).astype(np.float32)
    share, support = class_shares(found, confident, background=1.0)
    scores = share**4 * np.log1p(support) * features.closeness(word_vectors, names) * ~found.barred
    scores[found.holds_name >= 0] = 0
    top = top_rows(scores, config.guide_terms).T
    terms = [
        found.ids[rows[own[rows] > 0]].tolist() for rows, own in zip(top, scores.T, strict=True)
    ]
    guides = unit_rows(np.stack([word_vectors[own].sum(0) for own in terms]))
    return unit_rows(names + guides), terms
