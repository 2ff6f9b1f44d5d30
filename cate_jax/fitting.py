"""One call from texts and names to a result."""

import contextlib
import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from cate_jax.algorithm import Keeping, Trained, train
from cate_jax.candidates import name_vectors
from cate_jax.config import Config
from cate_jax.formats import read_pretrained
from cate_jax.mining import mine_found
from cate_jax.occurrences import Occurrences, count_occurrences, require_candidates, too_small
from cate_jax.passages import Passages, count_passages
from cate_jax.progress import ProgressBar, show_mentions
from cate_jax.result import Result
from cate_jax.space import Space
from cate_jax.specificity import estimate_specificity
from cate_jax.streams import trained_terms
from topic_core import (
    Category,
    CategoryNames,
    Corpus,
    InputError,
    TextSettings,
    Timer,
    build_corpus,
    find_mentions,
    parse_categories,
)
from topic_core.settings import with_changes
from topic_core.text.store import return_free_memory

_LEAST_TOKENS = 200


def fit(
    texts: Iterable[str | None] | Corpus,
    categories: CategoryNames,
    config: Config | None = None,
    *,
    text_settings: TextSettings | None = None,
    pretrained: str | os.PathLike[str] | None = None,
    progress: bool = True,
    snapshots: bool = False,
    checkpoint_dir: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Result:
    """Find each category's own terms in a corpus, and label its documents.

    Args:
        texts: One string for each document, or a `topic_core.Corpus`.
        categories: Names such as `["japan", "britain: london | pound sterling"]`, or a mapping
            from each name to its extra seeds.
        config: Settings of training and selection.
        text_settings: Settings of tokens, phrases and the frequency cut.
        pretrained: A file of word vectors to start from, in word2vec format.
        progress: Whether to show the names' counts and a progress bar on stderr.
        snapshots: Whether to keep the vectors of every epoch, for a figure of their course.
        checkpoint_dir: A folder for checkpoints, from which the same call goes on after a kill.
        **settings: Changes to `config` or `text_settings`, as in `seed=1` or `min_count=3`.

    Raises:
        InputError: Before training, if a name does not occur or the corpus is too small.
    """
    config, text_settings = _with_changes(config or Config(), text_settings, settings)
    if snapshots and checkpoint_dir:
        raise InputError("Checkpoints do not hold snapshots. Ask for one or the other.")
    named, timer = parse_categories(categories), Timer()
    keeping = Keeping(checkpoint_dir, snapshots)
    space, found, run = _learn(
        texts, named, config, text_settings, pretrained, progress, timer, keeping
    )
    assert found is not None
    chosen = run.terms if config.selection == "rank_product" else None
    topics, classifier = mine_found(space, found, named, config, timer, chosen)
    vectors = np.asarray(run.parameters.category_vectors)
    return Result(
        topics, vectors, classifier, space, config, run.losses, timer.seconds, run.snapshots
    )


def embed(
    texts: Iterable[str | None] | Corpus,
    config: Config | None = None,
    *,
    text_settings: TextSettings | None = None,
    pretrained: str | os.PathLike[str] | None = None,
    progress: bool = True,
    timer: Timer | None = None,
    checkpoint_dir: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Space:
    """Learn word vectors and κ with no categories. The arguments are those of `fit`."""
    config, text_settings = _with_changes(config or Config(), text_settings, settings)
    timer, keeping = timer or Timer(), Keeping(checkpoint_dir)
    return _learn(texts, (), config, text_settings, pretrained, progress, timer, keeping)[0]


def _learn(
    texts: Iterable[str | None] | Corpus,
    categories: Sequence[Category],
    config: Config,
    text_settings: TextSettings | None,
    pretrained: str | os.PathLike[str] | None,
    progress: bool,
    timer: Timer,
    keeping: Keeping,
) -> tuple[Space, Occurrences | None, Trained]:
    seeds = [term for category in categories for term in category.terms]
    with timer("tokenise"):
        if not isinstance(texts, Corpus):
            corpus = build_corpus(texts, text_settings, keep=seeds)
        elif text_settings in (None, texts.vocabulary.settings):
            corpus = texts.keeping(seeds)
        else:
            raise InputError("A Corpus has its own text settings. Pass these to build_corpus.")
    vocabulary = corpus.vocabulary
    with timer("prepare"):
        mentions = find_mentions(corpus, categories) if categories else []
        if progress:
            show_mentions(corpus, mentions)
        trained = trained_terms(corpus, config, [term for m in mentions for term in m.terms])
        if vocabulary.counts @ trained < _LEAST_TOKENS:
            raise too_small(f"under {_LEAST_TOKENS} words")
        parts = count_passages(corpus, trained, config.passage_length)
        passages = Passages.cut(corpus, parts)
        found = count_occurrences(passages, mentions) if categories else None
        if found:
            require_candidates(found)
        start = read_pretrained(pretrained, vocabulary, config.dimension) if pretrained else None

    with contextlib.closing(ProgressBar(corpus.num_words, progress)) as bar:
        run = train(passages, trained, found, config, start, bar, timer, keeping)
    with timer("specificity"):
        return_free_memory()
        trained &= vocabulary.counts > 0
        specificity = estimate_specificity(passages, run.parameters, trained, config)
        return_free_memory()
    words, contexts = (np.asarray(table) * trained[:, None] for table in run.parameters[:2])
    for mention in mentions:  # a seed that occurs only inside phrases takes after them
        unseen = mention.seeds[~trained[mention.seeds]]
        words[unseen] = name_vectors(words, vocabulary, [mention])
        specificity[unseen] = specificity[mention.terms].max()
    vectors = np.asarray(run.parameters.document_vectors)
    space = Space(
        corpus.words, vocabulary, words, contexts, specificity, vectors, parts, known_corpus=corpus
    )
    return space, found, run


def _with_changes(
    config: Config, text: TextSettings | None, changes: dict[str, Any]
) -> tuple[Config, TextSettings | None]:
    config, changed = with_changes(changes, config, text or TextSettings())
    return config, changed if changes.keys() & vars(changed).keys() else text
