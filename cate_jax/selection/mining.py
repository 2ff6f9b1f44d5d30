"""From a trained space to each category's terms, warnings and classifier."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from cate_jax.config import Config
from cate_jax.embedding.space import Space
from cate_jax.labelling.classifier import Classifier, fit_classifier
from cate_jax.labelling.features import Meanings
from cate_jax.labelling.signals import make_signals
from cate_jax.selection.candidates import Candidates
from cate_jax.selection.rank_product import select_by_rank
from cate_jax.selection.ranking import select_by_evidence
from cate_jax.selection.topics import Topic
from cate_jax.selection.warnings import category_warnings
from topic_core import Corpus, InputError, Mentions, Timer
from topic_core.arrays.on_disk import return_free_memory
from topic_core.categories.absent import refuse_absent
from topic_core.labelling import label_corpus
from topic_core.labelling.fitting import Labels
from topic_core.metrics import topic_npmi

_FURTHER_TERMS = 20


def require_evidence(
    corpus: Corpus, mentions: Sequence[Mentions], config: Config, encoded: bool
) -> None:
    """Stop if nothing shows what the names stand for. `encoded` tells whether an encoder does."""
    if config.selection == "rank_product":  # Eq. 12 compares each term's κ with the name's
        refuse_absent(corpus.vocabulary, [m for m in mentions if not len(m.seeds)])
    if not encoded and all(map(_is_unknown, mentions)):
        try:
            refuse_absent(corpus.vocabulary, mentions)
        except InputError as error:
            raise InputError(f"{error} With an encoder, a name need not occur.") from None


def _is_unknown(mentions: Mentions) -> bool:
    return not (len(mentions.terms) or mentions.name_words or mentions.described_words)


def mine_topics(
    space: Space,
    candidates: Candidates,
    meanings: Meanings,
    category_vectors: Float[np.ndarray, "category dim"],
    config: Config,
    timer: Timer,
    chosen: list[list[int]] | None = None,
) -> tuple[tuple[Topic, ...], Classifier]:
    """Label the passages, and choose terms and fit a classifier from those labels.

    Under Eq. 12, terms that were `chosen` in training stand, and others are chosen here.
    """
    words = space.word_vectors
    with timer("classify"):
        signals = make_signals(meanings, words, config.related_cosine, category_vectors)
        labels = label_corpus(signals, config, config.seed)
        del signals
        return_free_memory()
        classifier = fit_classifier(meanings, words, labels, config)
        return_free_memory()
    with timer("select"):
        return choose_topics(
            space, candidates, meanings, labels, category_vectors, config, chosen
        ), classifier


def choose_topics(
    space: Space,
    candidates: Candidates,
    meanings: Meanings,
    labels: Labels,
    category_vectors: Float[np.ndarray, "category dim"],
    config: Config,
    chosen: list[list[int]] | None = None,
) -> tuple[Topic, ...]:
    """Choose each category's terms from the passages' labels, and judge how far to trust them."""
    categories, words, count = meanings.categories, space.word_vectors, config.num_terms
    ranked = select_by_evidence(
        candidates, meanings, labels, space, category_vectors, count + _FURTHER_TERMS, config
    )
    lists = [terms[:count] for terms in ranked]
    if config.selection == "rank_product":
        tables = (words, space.specificity, category_vectors)
        empty: list[list[int]] = [[] for _ in categories]
        lists = chosen or select_by_rank(candidates, *tables, empty, count, config.shortlist)
    rows = [np.searchsorted(candidates.ids, terms).tolist() for terms in lists]
    coherence = topic_npmi(candidates.passages.T, rows)
    warnings = category_warnings(candidates, labels, rows, count, space.reads_names)

    listed, spelled = {term for terms in lists for term in terms}, space.vocabulary.terms
    topics = (
        Topic(
            category=categories[index],
            mentions=meanings.features.mentions[index].counts,
            terms=[spelled[term] for term in terms],
            further_terms=[spelled[term] for term in ranked[index] if term not in listed],
            warnings=warnings[index],
            coherence=float(coherence[index]),
            rejected=[],
            anchoring=round(float(labels.anchoring[index]), 3),
            needs_name=round(float(labels.needs_name[index]), 3),
        )
        for index, terms in enumerate(lists)
    )
    return tuple(topics)
