"""From matrices to topics: factorise, count the terms' votes, and choose the terms to list."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from jax.sharding import Mesh
from jaxtyping import Array, Float

from seanmf_jax.config import Config
from seanmf_jax.factorisation.restarts import Factorisation, TooManyTopicsError, factorise
from seanmf_jax.factorisation.sharding import Layout
from seanmf_jax.matrices.anchors import Anchors, allowed_topics
from seanmf_jax.matrices.building import Matrices
from seanmf_jax.solver import Matrix
from seanmf_jax.topics.ranking import coherent_terms, heaviest
from seanmf_jax.topics.votes import Count, sharded_recount, sharded_tally, tally
from seanmf_jax.topics.weights import Topics
from topic_core.arrays.devices import device_mesh, replicate
from topic_core.arrays.vectors import leading
from topic_core.monitor import Monitor

_MOST_GIVEN_TERMS = 20
_LEAST_KEPT = 0.25  # of the documents that a topic would have by its size in H
_CHECKED_DOCUMENTS = 20_000


class Fitted(NamedTuple):
    topics: Topics
    factorisation: Factorisation


@dataclasses.dataclass(frozen=True, eq=False)
class Trainer:
    """All that stays the same while one corpus is factorised in several ways."""

    config: Config
    anchors: Anchors = ()
    # Starts a list of terms: what it returns tells whether each next term may join.
    new_list: Callable[[], Callable[[int], bool]] = lambda: lambda _: True
    monitor: Monitor = dataclasses.field(default_factory=Monitor)

    @property
    def mesh(self) -> Mesh:
        return device_mesh(self.config.devices)

    def train(
        self,
        matrices: Matrices,
        num_topics: int,
        start: Float[np.ndarray, "term topic"] | None = None,
    ) -> Fitted:
        """Factorise X, from the config's starts or from the W in `start`, and read off topics."""

        def work() -> list[dict[str, Any]]:
            layout, counts = self._place(matrices, num_topics)

            def tallies(columns: Array) -> Array:
                return self.monitor.run("label", sharded_tally(self.mesh), counts, columns)

            with self.monitor.timer("matrices"):
                matrix = matrices.stacked()
            factorisation, first = factorise(
                matrix, num_topics, self.config, layout, tallies, self.monitor, self.anchors, start
            )
            del matrix
            topics = self._topics(matrices, factorisation.term_factor, first, layout, counts)
            return [vars(topics), vars(factorisation)]

        topics, factorisation = self.monitor.checkpoints.once(work)
        return Fitted(Topics(**topics), Factorisation(**factorisation))

    def regrouped(
        self,
        matrices: Matrices,
        term_factor: Float[np.ndarray, "term topic"],
        votes: Float[np.ndarray, "term topic"],
    ) -> Topics:
        """Return the topics of this W, with votes that are counted afresh from the given ones."""

        def work() -> dict[str, Any]:
            first = tally(matrices.document_term.T, matrices.document_term @ votes)
            placed = self._place(matrices, votes.shape[1])
            return vars(self._topics(matrices, term_factor, first, *placed))

        return Topics(**self.monitor.checkpoints.once(work))

    def _place(self, matrices: Matrices, num_topics: int) -> tuple[Layout, Matrix]:
        """Return the layout of X, and the terms x documents counts in it, beside V's rows."""
        with self.monitor.timer("matrices"):
            rows, columns = matrices.shape
            shape = rows + len(self.anchors), columns
            layout = Layout.of(shape, matrices.is_dense, num_topics, self.mesh)
            return layout, layout.split(matrices.document_term.T)

    def _topics(
        self,
        matrices: Matrices,
        term_factor: Float[np.ndarray, "term topic"],
        tallies: Float[np.ndarray, "row topic"],
        layout: Layout,
        counts: Matrix,
    ) -> Topics:
        (num_terms, num_topics), config, votes = term_factor.shape, self.config, None
        if config.vote_rounds:
            allowed = layout.share(allowed_topics(num_terms, num_topics, self.anchors))
            recount, run = sharded_recount(self.mesh), self.monitor.run
            votes = self.monitor.checkpoints.loop(
                self.monitor.bar("Labelling", layout.calls(counts, config.vote_rounds)),
                begin=lambda: Count(*[layout.share(tallies)] * 3),
                advance=lambda count, rounds: run("label", recount, counts, count, allowed, rounds),
                finish=lambda count: np.asarray(count.votes)[:num_terms, :num_topics],
                place=lambda saved: Count(*replicate(saved, self.mesh)),
            )
            with self.monitor.timer("label"):
                sizes, documents = tallies.sum(axis=0), matrices.document_term
                votes = fill_every_topic(votes, term_factor, sizes, documents, self.anchors)
        with self.monitor.timer("select"):
            if config.ranking == "coherent":
                top = coherent_terms(
                    term_factor, votes, matrices.document_term, config.num_terms, self.new_list
                )
            else:
                top = [heaviest(column, config.num_terms) for column in term_factor.T]
        return Topics(term_factor, matrices.term_weights, votes, top)


def fill_every_topic(
    votes: Float[np.ndarray, "term topic"],
    term_factor: Float[np.ndarray, "term topic"],
    sizes: Float[np.ndarray, "topic"],
    document_term: scipy.sparse.csr_array,
    anchors: Anchors,
) -> Float[np.ndarray, "term topic"]:
    """Give a topic that lost most of its documents the whole votes of its heaviest terms.

    In long texts, recounting can otherwise hand a theme's terms to its larger neighbours.
    """
    votes, num_topics = votes.copy(), votes.shape[1]
    checked = document_term[:: 1 + document_term.shape[0] // (_CHECKED_DOCUMENTS + 20 * num_topics)]
    least = np.maximum(
        _LEAST_KEPT * np.count_nonzero(np.diff(checked.indptr)) * sizes / sizes.sum(), 1
    )
    offers = term_factor * allowed_topics(len(votes), num_topics, anchors)
    for remaining in reversed(range(_MOST_GIVEN_TERMS + 1)):
        led = np.bincount(leading(checked @ votes) + 1, minlength=num_topics + 1)[1:]
        if not (remaining and any(led < least)):
            break
        for topic in np.flatnonzero(led < least):
            if offers[term := offers[:, topic].argmax(), topic] > 0:
                votes[term], offers[term] = np.arange(num_topics) == topic, 0
    if not led.all():
        raise TooManyTopicsError(
            f"Only {np.count_nonzero(led)} of {num_topics} topics lead a document. "
            "Lower num_topics."
        )
    return votes
