"""One call from texts to topics."""

import itertools
import os
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from jaxtyping import Int

from seanmf_jax.config import TEXT_SETTINGS, Config
from seanmf_jax.journal import Journal
from seanmf_jax.matrices.anchors import Anchors
from seanmf_jax.matrices.building import build_matrices
from seanmf_jax.matrices.sample import draw_sample
from seanmf_jax.matrices.terms import choose_terms
from seanmf_jax.model import Model
from seanmf_jax.refinement.held_out import refine_on_held_out
from seanmf_jax.refinement.metric import choose_form
from seanmf_jax.refinement.published import refine_as_published
from seanmf_jax.result import Result
from seanmf_jax.topics.num_topics import choose_num_topics
from seanmf_jax.topics.trainer import Trainer
from topic_core.arrays.devices import device_mesh
from topic_core.categories.absent import refuse_absent
from topic_core.categories.forms import terms_to_keep
from topic_core.categories.mentions import find_mentions, with_forms
from topic_core.categories.names import CategoryNames, parse_categories
from topic_core.errors import InputError
from topic_core.monitor import Monitor
from topic_core.progress import Timer
from topic_core.settings import with_changes
from topic_core.storage.checkpoints import Checkpoints
from topic_core.text.corpus import Corpus, build_corpus
from topic_core.text.count_matrix import Texts, column_names, corpus_from_counts, is_counts
from topic_core.text.ragged import Bags
from topic_core.text.settings import TextSettings


def fit(
    texts: Texts,
    num_topics: int | str | None = None,
    *,
    categories: CategoryNames | None = None,
    terms: Iterable[str] | None = None,
    config: Config | None = None,
    text_settings: TextSettings = TEXT_SETTINGS,
    progress: bool = False,
    checkpoint_dir: str | os.PathLike[str] | None = None,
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
        checkpoint_dir: Where a long fit saves its progress, for the same call to go on from.
    """
    settings |= {} if num_topics is None else {"num_topics": num_topics}
    config, text_settings = with_changes(settings, config or Config(), text_settings)
    named = () if categories is None else parse_categories(categories)
    columns = () if terms is None else column_names(terms)
    timer = Timer()
    with timer("prepare"):
        corpus, mentions = _as_corpus(texts, columns, text_settings, terms_to_keep(named)), []
        if named:
            corpus = corpus if columns else with_forms(corpus, named)
            found = find_mentions(corpus, named)
            refuse_absent(corpus.vocabulary, found)
            mentions = [own.terms for own in found]
        bags, term_ids, notes = training_set(corpus, mentions, text_settings, config)
    _check_sizes(bags, len(corpus), text_settings.min_documents, config, len(named))
    form = choose_form(bags.num_terms, len(bags), config) if config.refine else ""
    anchors = [np.flatnonzero(np.isin(term_ids, own)) for own in mentions]

    vocabulary = corpus.vocabulary
    spelled = [vocabulary.terms[index] for index in term_ids]
    inputs = (config, device_mesh(config.devices).size, spelled, bags.tokens, bags.offsets)
    with Checkpoints(checkpoint_dir, *inputs, vocabulary.languages, *anchors) as checkpoints:
        monitor = Monitor(progress, timer, Journal(checkpoints))
        trainer = Trainer(config, anchors, lambda row: vocabulary.stems[term_ids[row]], monitor)
        automatic = config.num_topics == "auto"
        count, curve = choose_num_topics(trainer, bags) if automatic else (config.num_topics, [])
        with timer("matrices"):
            matrices = build_matrices(bags, config)
        fitted, refinement = trainer.train(matrices, int(count)), None
        if config.refine and config.rule == "paper":
            fitted, refinement = refine_as_published(trainer, matrices, fitted, form)
        elif config.refine:
            fitted, refinement = refine_on_held_out(trainer, bags, matrices, fitted, form)
        monitor.journal.close()

    names = _topic_names([category.name for category in named], int(count))
    return Result(
        Model(names, fitted.topics, vocabulary, term_ids, config, columns),
        corpus,
        fitted.factorisation,
        matrices.alpha,
        sum(part.size for part in matrices.parts),
        refinement,
        curve,
        timer.seconds,
        notes,
    )


def training_set(
    corpus: Corpus, seeds: Anchors, text: TextSettings, config: Config
) -> tuple[Bags, Int[np.ndarray, "term"], tuple[str, ...]]:
    """Return the documents to learn from, their terms' ids, and notes on what was left out."""
    sample, vocabulary = draw_sample(corpus, config, seeds), corpus.vocabulary
    kept, boilerplate = choose_terms(sample, vocabulary.is_stop, text, config)
    for own in seeds:
        kept[own[np.isin(own, sample.tokens)]] = True
    notes = list(corpus.notes)
    if len(sample.tokens) < (usable := corpus.lengths[~corpus.repeats].sum()):
        notes.append(
            f"The topics were learned from a random {len(sample.tokens):,} of {usable:,} words, in "
            f"{len(sample):,} documents. sample_tokens=0 uses all, with more time and memory."
        )
    if left_out := [vocabulary.terms[index] for index in np.flatnonzero(boilerplate & ~kept)]:
        shown = textwrap.shorten(", ".join(left_out), 120, placeholder=" ...")
        notes.append(f"Terms left out as boilerplate (see skip_boilerplate): {shown}")
    term_ids = np.flatnonzero(kept)
    return sample.of_terms(term_ids).without_empty(), term_ids, tuple(notes)


def _as_corpus(
    texts: Any, columns: Sequence[str], text_settings: TextSettings, keep: Sequence[str]
) -> Corpus:
    if isinstance(texts, Corpus):
        for name, value in vars(text_settings).items():
            known = (getattr(own, name) for own in (TEXT_SETTINGS, texts.vocabulary.settings))
            if name != "min_documents" and value not in known:
                raise InputError(f"A Corpus has its own {name}. Pass that to build_corpus.")
        return texts
    if columns:
        return corpus_from_counts(texts, columns, text_settings)
    if is_counts(texts):
        raise InputError(
            "A count matrix needs the names of its columns: "
            "pass terms=vectorizer.get_feature_names_out()."
        )
    return build_corpus(texts, text_settings, keep)


def _check_sizes(bags: Bags, documents: int, least: int, config: Config, num_named: int) -> None:
    lower = f" A term must be in {least} documents; min_documents lowers that." if least > 1 else ""
    if not bags.num_terms:
        raise InputError(
            f"No terms are left in the {documents:,} documents: every word is a stop word or "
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
            f"Cannot find {count:,} topics in {len(bags):,} distinct usable documents with "
            f"{bags.num_terms:,} terms. Lower {'min_topics' if automatic else 'num_topics'} to "
            f"{min(bags.num_terms, len(bags)):,} or less, or add text.{lower}"
        )


def _topic_names(named: list[str], count: int) -> tuple[str, ...]:
    """Number the free topics by their place, passing over a number that is a category's name."""
    numbers = (str(n) for n in itertools.count(len(named)) if str(n) not in named)
    return (*named, *itertools.islice(numbers, count - len(named)))
