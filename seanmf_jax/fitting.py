"""One call from texts to topics."""

import dataclasses
import itertools
import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from seanmf_jax.config import TEXT_SETTINGS, Config
from seanmf_jax.matrices.building import build_matrices
from seanmf_jax.matrices.training_set import check_sizes, training_set
from seanmf_jax.model import Training, first_decision
from seanmf_jax.result import Result
from seanmf_jax.topics.num_topics import choose_num_topics
from seanmf_jax.topics.ranking import near_duplicate_test
from seanmf_jax.topics.trainer import Trainer
from seanmf_jax.topics.weights import Topics
from topic_core.arrays.devices import device_mesh
from topic_core.arrays.ragged import Ragged
from topic_core.categories.absent import refuse_absent
from topic_core.categories.mentions import find_mentions
from topic_core.categories.names import CategoryNames, parse_categories
from topic_core.fingerprint import code_fingerprint
from topic_core.forks import require_working_jax
from topic_core.labelling.verdict_sources import Checked, read_verdicts
from topic_core.model_inputs import ModelInput, training_corpus
from topic_core.monitor import Monitor
from topic_core.settings import with_changes
from topic_core.text.count_matrix import column_names
from topic_core.text.settings import TextSettings


def fit(
    texts: ModelInput,
    num_topics: int | str | None = None,
    *,
    categories: CategoryNames | None = None,
    terms: Iterable[str] | None = None,
    checked: Checked | None = None,
    checked_at_random: bool = False,
    config: Config | None = None,
    text_settings: TextSettings | None = None,
    progress: bool = True,
    checkpoint_dir: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Result:
    """Find topics, and give one to every text.

    Args:
        texts: Strings, a `Corpus`, or a documents x terms matrix of counts.
        num_topics: How many topics, named ones included, or "auto".
        categories: Names to which the first topics are tied, as in "japan, oil: crude".
        terms: The names of a count matrix's columns.
        checked: A person's verdicts on some documents, as for `Result.check`.
        checked_at_random: Whether those are a random sample, which gives counts intervals.
        config: The settings. Any of them may also be given by name, as in `alpha=0`.
        text_settings: How strings become terms.
        progress: Whether slow stages show a bar on stderr.
        checkpoint_dir: Where a long fit saves its progress, for the same call to go on from.
    """
    require_working_jax()
    settings |= {} if num_topics is None else {"num_topics": num_topics}
    config, text_settings = with_changes(
        settings, config or Config(), text_settings or TEXT_SETTINGS
    )
    named = () if categories is None else parse_categories(categories)
    columns = () if terms is None else column_names(terms)
    monitor = Monitor(progress)
    with monitor.timer("prepare"):
        corpus = training_corpus(texts, columns, named, text_settings, TEXT_SETTINGS)
        vocabulary, mentions = corpus.vocabulary, find_mentions(corpus, named) if named else []
        refuse_absent(vocabulary, mentions)
        seeds = [mention.terms for mention in mentions]
        bags, term_ids, left_out = training_set(corpus, seeds, text_settings, config)
    check_sizes(bags, len(corpus), text_settings.min_documents, config, len(named))
    anchors = [np.flatnonzero(np.isin(term_ids, ids)) for ids in seeds]

    names = [category.name for category in named]
    # Before the long work. Under "auto", a verdict may name any topic that there might be.
    most = (
        max(config.max_topics, len(names))
        if config.num_topics == "auto"
        else int(config.num_topics)
    )
    read_verdicts(
        checked,
        checked_at_random,
        _topic_names(names, most),
        len(corpus),
        corpus.index,
        corpus.text,
    )

    new_list = near_duplicate_test(vocabulary, term_ids)
    spelled = [vocabulary.terms[index] for index in term_ids]
    inputs = (config, device_mesh(config.devices).size, spelled, vocabulary.languages, *anchors)
    identity = (code_fingerprint("seanmf_jax"), *inputs, bags.tokens, bags.offsets)
    with monitor.resuming(checkpoint_dir, *identity) as resumable:
        topics, training = _train(Trainer(config, anchors, new_list, resumable), bags)
    all_names = _topic_names(names, len(topics.top_terms))
    training = dataclasses.replace(training, tokens=corpus.num_words, left_out=left_out)
    model = (
        all_names,
        topics,
        vocabulary,
        term_ids,
        config,
        columns,
        training,
        first_decision(all_names),
    )
    result = Result(*model, corpus=corpus, seconds=monitor.timer.seconds)
    with monitor.timer("label"):
        return (
            result
            if checked is None
            else result.check(checked, checked_at_random=checked_at_random)
        )


def _train(trainer: Trainer, bags: Ragged) -> tuple[Topics, Training]:
    config, refinement = trainer.config, None
    if config.refine:  # only this needs optax, which is slow to import
        from seanmf_jax.refinement.held_out import refine_on_held_out
        from seanmf_jax.refinement.metric import choose_form
        from seanmf_jax.refinement.published import refine_as_published

        form = choose_form(bags.num_terms, len(bags), config)
    automatic = config.num_topics == "auto"
    count, curve = choose_num_topics(trainer, bags) if automatic else (config.num_topics, [])
    with trainer.monitor.timer("matrices"):
        matrices = build_matrices(bags, config)
    fitted = trainer.train(matrices, int(count))
    if config.refine and config.rule == "paper":
        fitted, refinement = refine_as_published(trainer, matrices, fitted, form)
    elif config.refine:
        fitted, refinement = refine_on_held_out(trainer, bags, matrices, fitted, form)
    return fitted.topics, Training(
        losses=fitted.factorisation.losses,
        converged=fitted.factorisation.converged,
        alpha=matrices.alpha,
        non_zeros=sum(part.size for part in matrices.parts),
        refinement=refinement,
        topic_curve=curve,
    )


def _topic_names(named: list[str], count: int) -> tuple[str, ...]:
    """Number the free topics by their place, passing over a number that is a category's name."""
    numbers = (str(n) for n in itertools.count(len(named)) if str(n) not in named)
    return (*named, *itertools.islice(numbers, count - len(named)))
