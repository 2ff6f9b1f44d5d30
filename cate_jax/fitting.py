"""One call from texts and names to a result."""

import dataclasses
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from cate_jax.config import Config
from cate_jax.embedding.epochs import Trained, train
from cate_jax.embedding.loss import Parameters
from cate_jax.embedding.space import Space, name_vectors
from cate_jax.embedding.specificity import estimate_specificity
from cate_jax.embedding.streams import count_passages, trained_terms
from cate_jax.embedding.word2vec_files import read_pretrained
from cate_jax.labelling.features import Features, Meanings
from cate_jax.labelling.reading import first_decision
from cate_jax.result import Result
from cate_jax.selection.candidates import find_candidates, require_enough, too_small
from cate_jax.selection.guide_terms import TermGuide
from cate_jax.selection.mining import mine_topics, require_evidence
from topic_core import (
    CategoryNames,
    Corpus,
    InputError,
    Mentions,
    TextSettings,
    Timer,
    find_mentions,
    parse_categories,
)
from topic_core.arrays.on_disk import return_free_memory
from topic_core.categories.absent import absent_notes, refuse_slips
from topic_core.encoder.any_encoder import EncoderChoice, Reader
from topic_core.encoder.choosing import NONE, choose_reader, keyword
from topic_core.encoder.corpus_vectors import given_vectors, read_corpus
from topic_core.forks import require_working_jax
from topic_core.labelling.verdict_sources import Checked, read_verdicts
from topic_core.model_inputs import ModelInput, training_corpus
from topic_core.monitor import Monitor
from topic_core.reading.texts import Texts
from topic_core.settings import with_changes
from topic_core.text.count_matrix import column_names
from topic_core.text.passages import Passages
from topic_core.text.words.batches import text_batches

_DEFAULTS = TextSettings()
_LEAST_TOKENS = 200
_MOST_PASSAGES_A_DOCUMENT = 2


def fit(
    texts: ModelInput,
    categories: CategoryNames,
    config: Config | None = None,
    *,
    encoder: EncoderChoice | None = "",
    vectors: Any = None,
    terms: Iterable[str] | None = None,
    checked: Checked | None = None,
    checked_at_random: bool = False,
    text_settings: TextSettings | None = None,
    pretrained: str | os.PathLike[str] | None = None,
    progress: bool = True,
    snapshots: bool = False,
    checkpoint_dir: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Result:
    """Find each category's own terms in a corpus, and label its documents.

    Args:
        texts: Strings, a `topic_core.Corpus`, or a documents x terms matrix of counts.
        categories: Names such as `["japan", "britain: london | pound sterling"]`, or a mapping
            from each name to its extra seeds, or to its `seeds` and `description`.
        config: Settings of training, labelling and selection.
        encoder: In place of the config's: a sentence encoder's name or folder, any object with
            `encode(texts)`, or `"none"` to learn from the corpus alone.
        vectors: A vector for each document, if you have them already.
        terms: The names of a count matrix's columns.
        checked: A person's verdicts on some documents, as for `Result.check`.
        checked_at_random: Whether those are a random sample, which gives counts intervals.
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
    require_working_jax()
    config, text_settings = with_changes(settings, config or Config(), text_settings or _DEFAULTS)
    if snapshots and checkpoint_dir:
        raise InputError("Checkpoints do not hold snapshots. Ask for one or the other.")
    named, monitor = parse_categories(categories), Monitor(progress)
    columns, timer = () if terms is None else column_names(terms), monitor.timer
    choice = config.encoder if isinstance(encoder, str) and not encoder else encoder
    choice = NONE if choice is None else choice
    if isinstance(choice, str):
        config = dataclasses.replace(config, encoder=choice)
    with timer("encode"):
        reader = None if keyword(choice) else Reader.open(choice, progress)
    with timer("tokenise"):
        if isinstance(texts, Iterator) and keyword(choice) != NONE:  # the encoder reads them again
            texts = Texts(text for batch in text_batches(texts) for text in batch.to_pylist())
        corpus = training_corpus(texts, columns, named, text_settings, _DEFAULTS)
    with timer("prepare"):
        if config.check_spelling:
            refuse_slips(corpus, named)
        mentions, names = find_mentions(corpus, named), [category.name for category in named]
        verdicts = read_verdicts(
            checked, checked_at_random, names, len(corpus), corpus.index, corpus.text
        )
        given = None if vectors is None else given_vectors(vectors, len(corpus))
        text = _training_text(corpus, mentions, config, pretrained)
        documents = np.repeat(np.arange(len(corpus)), text.parts)
        features = Features(text.passages, documents, text.trained, mentions)
        candidates = require_enough(find_candidates(features))
    with timer("encode"):
        reader, notice = choose_reader(reader, choice, corpus, named, given, progress)
        if notice:
            monitor.warn(notice)
        require_evidence(corpus, mentions, config, reader is not None)
        monitor.say(_describe_mentions(corpus, mentions))

    def encode() -> Meanings:
        if not reader and given is None:
            return Meanings(features, None, named)
        # The passages of a long document differ, and one vector would tie them together.
        long = len(text.passages) > _MOST_PASSAGES_A_DOCUMENT * np.count_nonzero(text.parts)
        with timer("encode"):
            read = read_corpus(
                reader,
                corpus,
                config.encoder_bytes,
                by_vocabulary=bool(long),
                vectors=given,
                progress=progress,
            )
            return Meanings(features, read.with_names(named), named)

    guide = TermGuide(candidates, encode, text.specificity, config)
    space, run = _learn(text, guide, monitor, checkpoint_dir, snapshots)
    space = dataclasses.replace(space, meaning=guide.meanings.vectors, notice=notice)
    learned = np.asarray(run.parameters.category_vectors)[: len(named)]
    # Algorithm 1 keeps each epoch's terms. A κ that is estimated at the end must choose them anew.
    chosen = None if config.estimate_specificity else guide.terms(run.table)
    topics, classifier = mine_topics(
        space, candidates, guide.meanings, learned, config, timer, chosen
    )
    with timer("label"):
        model = (
            topics,
            learned,
            classifier,
            space,
            config,
            run.losses,
            timer.seconds,
            first_decision(classifier, space),
        )
        return Result(*model, snapshots=run.snapshots, columns=columns).with_verdicts(verdicts)


def embed(
    texts: ModelInput,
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
    require_working_jax()
    config, text_settings = with_changes(settings, config or Config(), text_settings or _DEFAULTS)
    timer = timer or Timer()
    monitor = Monitor(progress, timer)
    with timer("tokenise"):
        corpus = training_corpus(texts, (), (), text_settings, _DEFAULTS)
    with timer("prepare"):
        monitor.say(_describe_mentions(corpus, []))
        text = _training_text(corpus, [], config, pretrained)
    return _learn(text, None, monitor, checkpoint_dir)[0]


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


def _describe_mentions(corpus: Corpus, mentions: Sequence[Mentions]) -> str:
    counts = (" | ".join(f"{name} {count:,}" for name, count in m.counts.items()) for m in mentions)
    sizes = f"{corpus.num_words:,} words, {len(corpus.vocabulary):,} terms"
    notes = (f"Note: {note}" for m in mentions for note in absent_notes(corpus.vocabulary, m))
    return "\n".join([f"{sizes}. Mentions: {', '.join(counts)}" if mentions else sizes, *notes])


def _learn(
    text: _TrainingText,
    guide: TermGuide | None,
    monitor: Monitor,
    checkpoint_dir: str | os.PathLike[str] | None,
    snapshots: bool = False,
) -> tuple[Space, Trained]:
    corpus, vocabulary = text.passages.corpus, text.passages.corpus.vocabulary
    run = train(
        text.passages,
        text.trained,
        guide,
        text.config,
        text.start,
        monitor,
        checkpoint_dir,
        snapshots,
    )
    with monitor.timer("specificity"):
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
    return Space(
        corpus.words, vocabulary, *tables, text.parts, index=corpus.index, known_corpus=corpus
    ), run
