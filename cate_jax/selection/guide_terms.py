"""Choose, between epochs, the terms that the topic loss pulls towards each category."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from jaxtyping import Float, Int

from cate_jax.config import Config
from cate_jax.embedding.epochs import empty_table
from cate_jax.embedding.loss import Parameters
from cate_jax.labelling.features import Meanings
from cate_jax.labelling.signals import make_signals
from cate_jax.selection.candidates import Candidates, closeness
from cate_jax.selection.rank_product import select_by_rank
from cate_jax.selection.ranking import class_shares, top_rows
from topic_core.arrays.vectors import unit_rows
from topic_core.labelling.evidence import nearness

_CONFIDENT_SHARE = 0.3  # of the passages, shared equally among the categories


class TermGuide:
    """Each category's terms in the topic loss: its seeds, and those that are chosen."""

    meanings: Meanings  # once it is prepared

    def __init__(
        self,
        candidates: Candidates,
        encode: Callable[[], Meanings],
        specificity: Callable[[Parameters], np.ndarray],
        config: Config,
    ) -> None:
        """`specificity` gives the κ that a result with such parameters would report."""
        self.candidates, self.mentions = candidates, candidates.features.mentions
        self._encode, self.specificity, self.config = encode, specificity, config
        self.by_rank = config.selection == "rank_product"

    def prepare(self) -> list[object]:
        """Have the encoder read the corpus, and return all that the choices of terms depend on.

        That names the checkpoints, beside the text and the config.
        """
        self.meanings = self._encode()
        names, vectors = self.meanings.names, self.meanings.vectors
        words = ([m.terms, *m.name_words, *m.described_words] for m in self.mentions)
        encoded = [*names, vectors.vectors] if vectors and names else []
        return [[[ids.tolist() for ids in groups] for groups in words], *encoded]

    def table(self, terms: Sequence[Sequence[int]] = ()) -> Int[np.ndarray, "category term"]:
        """Return the seeds and `terms` in one shape for all epochs, so that none compiles anew."""
        most = self.config.num_terms if self.by_rank else self.config.guide_terms
        table = empty_table(len(self.mentions), max(len(m.seeds) for m in self.mentions) + most)
        lists = terms or [[]] * len(table)
        for row, mention, chosen in zip(table, self.mentions, lists, strict=False):
            row[: len(mention.seeds) + len(chosen)] = [*mention.seeds, *chosen]
        return table

    def terms(self, table: Int[np.ndarray, "category term"]) -> list[list[int]]:
        """Undo `table`."""
        rows = zip(table, self.mentions, strict=False)
        return [row[row >= 0][len(mention.seeds) :].tolist() for row, mention in rows]

    def start(
        self, word_vectors: np.ndarray
    ) -> tuple[np.ndarray, Int[np.ndarray, "category term"]]:
        """Return the categories' vectors and the table of terms, for the end of the warm-up."""
        vectors, terms = place_categories(
            self.candidates, self.meanings, self._unpadded(word_vectors), self.config
        )
        return vectors, self.table(terms)

    def next(self, parameters: Parameters, table: np.ndarray, done: float) -> np.ndarray:
        """Return the table for the next epoch. Eq. 12 adds terms as `done` goes from 0 to 1."""
        size, terms = math.ceil(done * self.config.num_terms - 1e-9), self.terms(table)
        if not self.by_rank or min(map(len, terms)) >= size:
            return table
        words, categories = (
            self._unpadded(parameters.word_vectors),
            np.asarray(parameters.category_vectors),
        )
        tables = (words, self.specificity(parameters), categories)
        return self.table(
            select_by_rank(self.candidates, *tables, terms, size, self.config.shortlist)
        )

    def _unpadded(self, table: object) -> np.ndarray:
        return np.asarray(table)[: len(self.candidates.features.vocabulary)]


def place_categories(
    candidates: Candidates,
    meanings: Meanings,
    word_vectors: Float[np.ndarray, "vocab dim"],
    config: Config,
) -> tuple[Float[np.ndarray, "category dim"], list[list[int]]]:
    """Return each category's vector, between its name and its guide terms, and those terms.

    They are the terms that best mark the passages that are most clearly near the name. Eq. 12 has
    none to start with.
    """
    names = meanings.features.name_directions(word_vectors)
    if config.selection == "rank_product" or not config.guide_terms:
        return names, [[] for _ in names]
    near = nearness(make_signals(meanings, word_vectors, config.related_cosine), config)
    near *= near == near.max(1, keepdims=True)
    least = np.quantile(near, 1 - _CONFIDENT_SHARE / len(names), axis=0)
    confident = ((near >= least) & (near > 0)).astype(np.float32)
    share, support = class_shares(candidates, confident, background=1.0)
    scores = (
        share**4
        * np.log1p(support)
        * closeness(candidates, meanings, word_vectors, names)
        * ~candidates.barred
    )
    scores[candidates.holds_name >= 0] = 0
    top = top_rows(scores, config.guide_terms).T
    terms = [
        candidates.ids[rows[column[rows] > 0]].tolist()
        for rows, column in zip(top, scores.T, strict=True)
    ]
    guides = unit_rows(np.stack([word_vectors[ids].sum(0) for ids in terms]))
    return unit_rows(names + guides), terms
