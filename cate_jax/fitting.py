"""One call from texts and names to a result."""

import contextlib
import dataclasses
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from cate_jax.config import Config
from cate_jax.embedding.epochs import Keeping, Trained, train
from cate_jax.embedding.loss import Parameters
from cate_jax.embedding.space import Space
from cate_jax.embedding.specificity import estimate_specificity
from cate_jax.embedding.streams import trained_terms
from cate_jax.embedding.word2vec_files import read_pretrained
from cate_jax.labelling.sample import count_occurrences, require_candidates, too_small
from cate_jax.labelling.signals import Features
from cate_jax.progress import ProgressBar, show_mentions, show_notice
from cate_jax.result import Result
from cate_jax.selection.candidates import name_vectors
from cate_jax.selection.guide_terms import Guide
from cate_jax.selection.mining import mine_features, require_evidence
from topic_core import (
    CategoryNames,
    Corpus,
    InputError,
    Mentions,
    TextSettings,
    Timer,
    build_corpus,
    find_mentions,
    parse_categories,
)
from topic_core.arrays.on_disk import return_free_memory
from topic_core.categories.absent import refuse_slips
from topic_core.categories.forms import terms_to_keep
from topic_core.categories.mentions import with_forms
from topic_core.encoder.choosing import NONE, choose_reader, keyword
from topic_core.encoder.corpus_vectors import given_vectors, read_corpus
from topic_core.encoder.reader import EncoderChoice, Reader
from topic_core.reading.texts import Texts
from topic_core.settings import with_changes
from topic_core.text.passages import Passages, count_passages
from topic_core.text.words.batches import text_batches

_LEAST_TOKENS = 200
_MOST_PASSAGES_A_DOCUMENT = 2


def fit(
    texts: Iterable[str | None] | Corpus,
    categories: CategoryNames,
    config: Config | None = None,
    *,
    encoder: EncoderChoice | None = "",
    vectors: Any = None,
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
            from each name to its extra seeds, or to its `seeds` and `description`.
        config: Settings of training, labelling and selection.
        encoder: In place of the config's: a sentence encoder's name or folder, any object with
            `encode(texts)`, or `"none"` to learn from the corpus alone.
        vectors: A vector for each document, if you have them already.
        text_settings: Settings of tokens, phrases and the frequency cut.
        pretrained: A file of word vectors to start from, in word2vec format.
        progress: Whether to show the names' counts and progress bars on stderr.
        snapshots: Whether to keep the vectors of every epoch, for a figure of their course.
        checkpoint_dir: A folder for checkpoints, from which the same call goes on after a kill.
        **settings: Changes to `config` or `text_settings`, as in `seed=1` or `min_count=3`.

    Raises:
        InputError: Before the long work, if a name is mistyped, the corpus is too small, or an
            encoder that was named cannot be had.
    """
    config, text_settings = _with_changes(config or Config(), text_settings, settings)
    if snapshots and checkpoint_dir:
        raise InputError("Checkpoints do not hold snapshots. Ask for one or the other.")
    named, timer = parse_categories(categories), Timer()
    choice = config.encoder if isinstance(encoder, str) and not encoder else encoder
    choice = NONE if choice is None else choice
    if isinstance(choice, str):
        config = dataclasses.replace(config, encoder=choice)
    with timer("encode"):
        reader = None if keyword(choice) else Reader.open(choice, progress)
    with timer("tokenise"):
        if isinstance(texts, Iterator) and keyword(choice) != NONE:  # the encoder reads them again
            texts = Texts(text for batch in text_batches(texts) for text in batch.to_pylist())
        corpus = with_forms(_as_corpus(texts, text_settings, terms_to_keep(named)), named)
    with timer("prepare"):
        if config.check_spelling:
            refuse_slips(corpus, named)
        mentions = find_mentions(corpus, named)
        given = None if vectors is None else given_vectors(vectors, len(corpus))
        text = _training_text(corpus, mentions, config, pretrained)
        found = count_occurrences(text.passages, mentions)
        require_candidates(found)
    with timer("encode"):
        reader, notice = choose_reader(reader, choice, corpus, named, given, progress)
        if notice:
            show_notice(notice, progress)
        require_evidence(corpus, mentions, config, reader is not None)
        if progress:
            show_mentions(corpus, mentions)

    def features() -> Features:
        meaning = None
        with timer("encode"):
            if reader or given is not None:
                # The passages of a long document differ, and one vector would tie them together.
                long = len(text.passages) > _MOST_PASSAGES_A_DOCUMENT * np.count_nonzero(text.parts)
                meaning = read_corpus(
                    reader,
                    corpus,
                    config.encoder_bytes,
                    by_vocabulary=bool(long),
                    vectors=given,
                    progress=progress,
                ).knowing(named)
        with timer("prepare"):
            documents = np.repeat(np.arange(len(corpus)), text.parts)[found.rows]
            return Features(found, text.trained, documents, named, meaning)

    guide = Guide(mentions, features, text.specificity, config)
    space, run = _learn(text, guide, progress, timer, Keeping(checkpoint_dir, snapshots))
    space = dataclasses.replace(space, meaning=guide.features.meaning, notice=notice)
    learned = np.asarray(run.parameters.category_vectors)
    # Algorithm 1 keeps each epoch's terms. A κ that is estimated at the end must choose them anew.
    chosen = None if config.estimate_specificity else run.terms
    topics, classifier = mine_features(space, guide.features, named, learned, config, timer, chosen)
    return Result(
        topics, learned, classifier, space, config, run.losses, timer.seconds, run.snapshots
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
    timer = timer or Timer()
    with timer("tokenise"):
        corpus = _as_corpus(texts, text_settings, [])
    with timer("prepare"):
        if progress:
            show_mentions(corpus, [])
        text = _training_text(corpus, [], config, pretrained)
    return _learn(text, None, progress, timer, Keeping(checkpoint_dir))[0]


def _as_corpus(
    texts: Iterable[str | None] | Corpus, settings: TextSettings | None, keep: Sequence[str]
) -> Corpus:
    if not isinstance(texts, Corpus):
        return build_corpus(texts, settings, keep)
    if settings not in (None, texts.vocabulary.settings):
        raise InputError("A Corpus has its own text settings. Pass these to build_corpus.")
    return texts


class _TrainingText(NamedTuple):
    passages: Passages
    parts: Int[np.ndarray, "document"]  # how many passages each gives
    trained: Bool[np.ndarray, "vocab"]
    start: Float[np.ndarray, "vocab dim"] | None
    config: Config

    @property
    def seen(self) -> Bool[np.ndarray, "vocab"]:
        """The trained terms, but for those that occur only inside phrases."""
        return self.trained & (self.passages.corpus.vocabulary.counts > 0)

    def specificity(self, parameters: Parameters) -> Float[np.ndarray, "vocab"]:
        return estimate_specificity(self.passages, parameters, self.seen, self.config)


def _training_text(
    corpus: Corpus,
    mentions: Sequence[Mentions],
    config: Config,
    pretrained: str | os.PathLike[str] | None,
) -> _TrainingText:
    trained = trained_terms(corpus, config, [term for m in mentions for term in m.terms])
    if corpus.vocabulary.counts @ trained < _LEAST_TOKENS:
        raise too_small(f"under {_LEAST_TOKENS} words")
    parts = count_passages(corpus, trained, config.passage_length)
    start = read_pretrained(pretrained, corpus.vocabulary, config.dimension) if pretrained else None
    return _TrainingText(Passages.cut(corpus, parts), parts, trained, start, config)


def _learn(
    text: _TrainingText, guide: Guide | None, progress: bool, timer: Timer, keeping: Keeping
) -> tuple[Space, Trained]:
    corpus, vocabulary = text.passages.corpus, text.passages.corpus.vocabulary
    with contextlib.closing(ProgressBar(corpus.num_words, progress)) as bar:
        run = train(
            text.passages, text.trained, guide, text.config, text.start, bar, timer, keeping
        )
    with timer("specificity"):
        return_free_memory()
        specificity = text.specificity(run.parameters)
        return_free_memory()
    words, contexts = (np.asarray(table) * text.seen[:, None] for table in run.parameters[:2])
    for mention in guide.mentions if guide else ():
        # A form that occurs only inside phrases takes after them.
        if len(unseen := mention.terms[~text.seen[mention.terms]]):
            words[unseen] = name_vectors(words, vocabulary, [mention])
            specificity[unseen] = specificity[mention.terms].max()
    tables = (words, contexts, specificity, np.asarray(run.parameters.document_vectors))
    return Space(corpus.words, vocabulary, *tables, text.parts, known_corpus=corpus), run


def _with_changes(
    config: Config, text: TextSettings | None, changes: dict[str, Any]
) -> tuple[Config, TextSettings | None]:
    config, changed = with_changes(changes, config, text or TextSettings())
    return config, changed if changes.keys() & vars(changed).keys() else text
