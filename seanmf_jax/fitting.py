"""One call from texts to topics."""

import dataclasses
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import scipy.sparse

from seanmf_jax.bags import Bags, choose_terms
from seanmf_jax.config import TEXT_SETTINGS, Config
from seanmf_jax.counts import corpus_from_counts
from seanmf_jax.held_out import refine_on_held_out
from seanmf_jax.how_many import choose_num_topics
from seanmf_jax.matrices import build_matrices
from seanmf_jax.metric import choose_form
from seanmf_jax.model import Model
from seanmf_jax.monitor import Monitor
from seanmf_jax.refine import refine_as_published
from seanmf_jax.result import Result
from seanmf_jax.topics import Trainer
from topic_core.categories import CategoryNames, find_mentions, parse_categories
from topic_core.errors import InputError
from topic_core.settings import pop_fields
from topic_core.text.corpus import Corpus, build_corpus
from topic_core.text.settings import TextSettings


def fit(
    texts: Iterable[str | None] | Corpus | scipy.sparse.sparray | np.ndarray,
    num_topics: int | str | None = None,
    *,
    categories: CategoryNames | None = None,
    terms: Iterable[str] | None = None,
    config: Config | None = None,
    text_settings: TextSettings = TEXT_SETTINGS,
    progress: bool = False,
    **settings: Any,
) -> Result:
    """Find topics, and give one to every text.

    Args:
        texts: Strings, a `Corpus`, or a documents x terms matrix of counts.
        num_topics: How many topics, named ones included, or "auto".
        categories: Names to which the first topics are tied, as in "japan, oil: crude".
        terms: The names of a count matrix's columns.
        config: The settings. Any of them may also be given by name, as in `alpha=0`.
        text_settings: How strings become terms.
        progress: Whether slow stages show a bar on stderr.
    """
    config, text_settings = _configure(config or Config(), text_settings, num_topics, settings)
    named = () if categories is None else parse_categories(categories)
    monitor = Monitor(progress)
    with monitor.timer("prepare"):
        seeds = [term for category in named for term in category.terms]
        corpus = _as_corpus(texts, terms, text_settings, seeds)
        mentions = find_mentions(corpus, named) if named else []
        kept = [choose_terms(corpus, config), *(found.terms for found in mentions)]
        term_ids = np.unique(np.concatenate(kept))
        term_ids = term_ids[corpus.vocabulary.counts[term_ids] > 0]
        anchors = [np.flatnonzero(np.isin(term_ids, found.terms)) for found in mentions]
        bags = Bags.of(corpus, term_ids).without_empty()
    _check_sizes(bags, corpus, config, len(named))
    form = choose_form(bags.num_terms, len(bags), config) if config.refine else ""

    trainer = Trainer(config, anchors, lambda i: corpus.vocabulary.stems[term_ids[i]], monitor)
    count, curve = (
        choose_num_topics(trainer, bags)
        if config.num_topics == "auto"
        else (int(config.num_topics), [])
    )
    with monitor.timer("matrices"):
        matrices = build_matrices(bags, config)
    fitted, refinement = trainer.train(matrices, count), None
    if config.refine and config.rule == "paper":
        fitted, refinement = refine_as_published(trainer, matrices, fitted, form)
    elif config.refine:
        fitted, refinement = refine_on_held_out(trainer, bags, matrices, fitted, form)

    names = _topic_names([category.name for category in named], count)
    model = Model(names, fitted[0], corpus.vocabulary, term_ids, config)
    non_zeros = int(matrices.term_document.nnz + matrices.term_context.nnz)
    return Result(
        model,
        corpus,
        fitted[1],
        matrices.alpha,
        non_zeros,
        refinement,
        curve,
        monitor.timer.seconds,
    )


def _configure(
    config: Config, text: TextSettings, num_topics: int | str | None, settings: dict[str, Any]
) -> tuple[Config, TextSettings]:
    own = pop_fields(settings, config)  # first, as `min_documents` is a field of both
    text = dataclasses.replace(text, **pop_fields(settings, text))
    for name in settings:
        raise InputError(f"There is no setting {name!r}. The settings: {', '.join(vars(config))}.")
    if num_topics is not None:
        own["num_topics"] = num_topics
    return dataclasses.replace(config, **own), text


def _as_corpus(
    texts: Any, terms: Iterable[str] | None, text_settings: TextSettings, keep: Sequence[str]
) -> Corpus:
    if isinstance(texts, Corpus):
        return texts.keeping(keep) if keep else texts
    if terms is not None:
        return corpus_from_counts(texts, terms)
    if scipy.sparse.issparse(texts) or (isinstance(texts, np.ndarray) and texts.ndim == 2):
        raise InputError(
            "A count matrix needs the names of its columns: "
            "pass terms=vectorizer.get_feature_names_out()."
        )
    return build_corpus(texts, text_settings, keep)


def _check_sizes(bags: Bags, corpus: Corpus, config: Config, num_named: int) -> None:
    least = config.min_documents
    lower = f" A term must be in {least} documents; min_documents lowers that." if least > 1 else ""
    if not bags.num_terms:
        raise InputError(
            f"No terms are left in the {len(corpus):,} documents: every word is a stop word or "
            f"a number, or is too rare.{lower} Set keep_stop_words to use stop words and numbers."
        )
    automatic = config.num_topics == "auto"
    count = max(config.min_topics, num_named) if automatic else int(config.num_topics)
    if count < num_named:
        raise InputError(
            f"There are {num_named} categories but num_topics is {count}. It counts the named "
            f"topics too, so make it {num_named} or more."
        )
    if count > min(bags.num_terms, len(bags)):
        raise InputError(
            f"Cannot find {count:,} topics in {len(bags):,} usable documents with "
            f"{bags.num_terms:,} terms. Lower {'min_topics' if automatic else 'num_topics'} to "
            f"{min(bags.num_terms, len(bags)):,} or less, or add text.{lower}"
        )


def _topic_names(named: list[str], count: int) -> tuple[str, ...]:
    """Number the free topics by their place, passing over a number that is a category's name."""
    numbers = (str(n) for n in itertools.count(len(named)) if str(n) not in named)
    return (*named, *itertools.islice(numbers, count - len(named)))
