"""From a factorisation to topics: their terms, and the weights that they give a document."""

import dataclasses
from collections.abc import Callable, Hashable, Sequence

import jax
import numpy as np
import scipy.sparse
from jaxtyping import Float, Int

from seanmf_jax.anchors import Anchors, allowed_topics
from seanmf_jax.bags import Bags
from seanmf_jax.config import Config
from seanmf_jax.factorise import Factorisation, factorise, padded
from seanmf_jax.least_squares import nonnegative_least_squares
from seanmf_jax.matrices import Matrices, term_frequencies, weigh_documents
from seanmf_jax.monitor import Monitor
from seanmf_jax.ranking import coherent_terms, heaviest
from seanmf_jax.votes import count_votes
from topic_core.sparse import SparseMatrix

_count_votes = jax.jit(count_votes)


@dataclasses.dataclass(frozen=True, eq=False)
class Topics:
    term_factor: Float[np.ndarray, "term topic"]  # W
    term_weights: Float[np.ndarray, "term"]
    votes: Float[np.ndarray, "term topic"] | None
    top_terms: list[Int[np.ndarray, "rank"]]

    def weigh(self, bags: Bags, config: Config) -> Float[np.ndarray, "document topic"]:
        """Return each document's shares of the topics; zeros where it has no weighted term."""
        document_term = term_frequencies(bags, config)
        if self.votes is None:
            linear = weigh_documents(document_term, self.term_weights, config) @ self.term_factor
            quadratic = self.term_factor.T @ self.term_factor
            weights = np.array(nonnegative_least_squares(linear, quadratic))
        else:
            weights = document_term @ self.votes
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-20)
        return weights


@dataclasses.dataclass(frozen=True, eq=False)
class Trainer:
    """All that stays the same while one corpus is factorised in several ways."""

    config: Config
    anchors: Anchors = ()
    stems: Callable[[int], Sequence[Hashable]] = lambda term: (term,)  # of a term's words
    monitor: Monitor = dataclasses.field(default_factory=Monitor)

    def train(
        self,
        matrices: Matrices,
        num_topics: int,
        transformed: scipy.sparse.csr_array | np.ndarray | None = None,
        start: Float[np.ndarray, "term topic"] | None = None,
    ) -> tuple[Topics, Factorisation]:
        """Factorise the matrices, or a `transformed` X in their place, and read off the topics."""
        with self.monitor.timer("matrices"):
            matrix = matrices.stacked() if transformed is None else transformed
        found = factorise(matrix, num_topics, self.config, self.anchors, start, self.monitor)
        del matrix
        documents = found.column_factor[: matrices.document_term.shape[0]]
        return self.describe(matrices, found.term_factor, documents), found

    def describe(
        self,
        matrices: Matrices,
        term_factor: Float[np.ndarray, "term topic"],
        document_factor: Float[np.ndarray, "document topic"],
    ) -> Topics:
        """Count the terms' votes, starting from H, and choose each topic's terms."""
        document_term, count = matrices.document_term, self.config.num_terms
        votes = self._votes(document_term, document_factor) if self.config.vote_rounds else None
        with self.monitor.timer("select"):
            if self.config.ranking == "coherent":
                top = coherent_terms(term_factor, votes, document_term, count, self.stems)
            else:
                top = [heaviest(column, count) for column in term_factor.T]
        return Topics(term_factor, matrices.term_weights, votes, top)

    def _votes(self, document_term: scipy.sparse.csr_array, documents: np.ndarray) -> np.ndarray:
        num_topics = documents.shape[1]
        width = padded(num_topics)
        with self.monitor.timer("label"):
            arguments = (
                SparseMatrix.from_scipy(document_term),
                jax.device_put(np.pad(documents, ((0, 0), (0, width - num_topics)))),
                self.config.vote_rounds,
                allowed_topics(document_term.shape[1], num_topics, width, self.anchors),
            )
        votes = self.monitor.run("label", _count_votes, *arguments)
        return np.asarray(votes)[:, :num_topics].copy()
