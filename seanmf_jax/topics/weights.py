"""Topics as a model keeps them: their terms, and the weights that they give a document."""

import dataclasses

import numpy as np
import scipy.sparse
from jaxtyping import Float, Int

from seanmf_jax.config import Config
from seanmf_jax.least_squares import BLOCK_ROWS, nonnegative_least_squares
from seanmf_jax.matrices.building import term_frequencies, weigh_documents
from seanmf_jax.topics.votes import shares
from topic_core.arrays.shapes import pad_to
from topic_core.forks import require_working_jax


@dataclasses.dataclass(frozen=True, eq=False)
class Topics:
    term_factor: Float[np.ndarray, "term topic"]  # W
    term_weights: Float[np.ndarray, "term"]
    votes: Float[np.ndarray, "term topic"] | None
    top_terms: list[Int[np.ndarray, "rank"]]

    @property
    def leanings(self) -> Float[np.ndarray, "term topic"]:
        """How far each term pulls a document towards each topic."""
        return self.term_factor if self.votes is None else self.votes

    def weigh(
        self, counts: scipy.sparse.csr_array, config: Config
    ) -> Float[np.ndarray, "document topic"]:
        """Return each document's shares of the topics; zeros where it has no weighted term."""
        if self.votes is not None:
            return shares(term_frequencies(counts, config) @ self.votes)
        require_working_jax()
        weights = weigh_documents(counts, self.term_weights, config) @ self.term_factor
        quadratic = self.term_factor.T @ self.term_factor
        # In blocks of one shape, so that a text's weights do not depend on those beside it.
        for block in np.split(weights, range(BLOCK_ROWS, len(weights), BLOCK_ROWS)):
            linear = pad_to(block, (BLOCK_ROWS, len(quadratic)))
            block[:] = np.asarray(nonnegative_least_squares(linear, quadratic))[: len(block)]
        return shares(weights)
