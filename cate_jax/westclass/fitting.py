"""One call from texts, names and word vectors to a trained classifier."""

import functools
from collections.abc import Iterable
from typing import Any

import jax
import numpy as np
import optax
from jaxtyping import Array, Float, Int

from cate_jax.embedding.space import name_vectors
from cate_jax.westclass.config import Config
from cate_jax.westclass.inputs import WordVectors, align, pad_documents
from cate_jax.westclass.network import Network
from cate_jax.westclass.pseudo_documents import expand_keywords, sample_documents
from cate_jax.westclass.result import Result, classify
from cate_jax.westclass.training import State, make_batches, sharpen, train_steps
from topic_core import CategoryNames, Corpus, InputError, find_mentions, parse_categories
from topic_core.categories.absent import refuse_absent
from topic_core.categories.forms import terms_to_keep
from topic_core.forks import require_working_jax
from topic_core.progress import progress_bar
from topic_core.settings import with_changes

_init = jax.jit(Network.init, static_argnums=0)


def fit(
    texts: Iterable[str | None] | Corpus,
    categories: CategoryNames,
    vectors: WordVectors,
    config: Config | None = None,
    *,
    progress: bool = True,
    **settings: Any,
) -> Result:
    """Pretrain a CNN on pseudo-documents, and let it train itself on the real ones.

    Args:
        texts: One string for each document, or a `topic_core.Corpus`.
        categories: Two names or more, as for `cate_jax.fit`.
        vectors: A CatE result or space, the path of a word2vec file, or a matrix with a row for
            each term of the `Corpus`.
        config: Settings of the pseudo-documents and of training.
        progress: Whether to show a progress bar on stderr.
        **settings: Changes to `config`, as in `seed=1`.

    Raises:
        InputError: Before training, if a name does not occur or has no vector.
    """
    require_working_jax()
    (config,) = with_changes(settings, config or Config())
    named = parse_categories(categories)
    if len(named) < 2:
        raise InputError("WeSTClass chooses between categories, so it needs two names or more.")
    corpus, table = align(texts, vectors, terms_to_keep(named), config.dimension)
    vocabulary, mentions = corpus.vocabulary, find_mentions(corpus, named)
    refuse_absent(vocabulary, mentions)
    names = name_vectors(table, vocabulary, mentions)
    for category, vector in zip(named, names, strict=True):
        if not vector.any():
            raise InputError(
                f"There is no word vector for {category.name!r}. Give it seeds that have one, as "
                "in 'name: seed | other seed'."
            )

    wanted = ~vocabulary.is_stop
    wanted[np.concatenate([mention.seeds for mention in mentions])] = True
    terms = np.flatnonzero(wanted & table.any(1))
    rows = np.full(len(vocabulary), -1, np.int32)
    rows[terms] = np.arange(len(terms))
    documents = pad_documents(corpus, rows, config.max_length)
    filled = documents[(documents[:, 0] >= 0) & ~corpus.repeats]
    if not len(filled):
        raise InputError("No document holds a term that has a vector. Check the texts' language.")

    keywords = expand_keywords(names, table[terms])
    word_vectors, network = jax.device_put(table[terms]), Network(len(named))
    parameters = _pretrain(network, word_vectors, keywords, filled, config)
    pretrained = classify(parameters, word_vectors, documents, network)
    parameters, changes = _self_train(network, parameters, word_vectors, filled, config, progress)
    probabilities = classify(parameters, word_vectors, documents, network)
    if not np.isfinite(probabilities).all():
        raise InputError("Training diverged. Lower pretrain_rate and self_training_rate.")
    return Result(
        keywords={
            category.name: [vocabulary.terms[term] for term in terms[words]]
            for category, words in zip(named, keywords, strict=True)
        },
        probabilities=probabilities,
        pretrained_probabilities=pretrained,
        changes=changes,
        converged=bool(changes) and changes[-1] < config.tolerance,
        parameters=parameters,
        word_vectors=word_vectors,
        rows=rows,
        vocabulary=vocabulary,
        max_length=config.max_length,
    )


@functools.cache  # the optimiser is a static argument, so a new one would recompile `train_steps`
def _sgd(rate: float) -> optax.GradientTransformation:
    return optax.sgd(rate, momentum=0.9)


def _pretrain(
    network: Network,
    word_vectors: Float[Array, "vocab dim"],
    keywords: Int[np.ndarray, "category keyword"],
    documents: Int[np.ndarray, "document position"],
    config: Config,
) -> Any:
    # XLA's own generator compiles seconds faster than the default.
    sample_key, init_key = jax.random.split(jax.random.key(config.seed, impl="unsafe_rbg"))
    counts = np.bincount(documents[documents >= 0], minlength=len(word_vectors)).astype(np.float32)
    length = round(float(counts.sum()) / len(documents))
    pseudo, labels = sample_documents(sample_key, keywords, word_vectors, counts, length, config)
    order = np.random.default_rng(config.seed).permutation(len(pseudo))
    batches = make_batches(np.asarray(pseudo), order, config.batch_size)
    parameters = _init(network, init_key, word_vectors, documents[:1])
    optimiser, steps = _sgd(config.pretrain_rate), config.pretrain_epochs * len(batches.rows)
    state = State(parameters, optimiser.init(parameters), jax.device_put(np.int32(0)))
    return train_steps(
        state, word_vectors, batches, labels, steps, network=network, optimiser=optimiser
    ).parameters


def _self_train(
    network: Network,
    parameters: Any,
    word_vectors: Float[Array, "vocab dim"],
    documents: Int[np.ndarray, "document position"],
    config: Config,
    progress: bool,
) -> tuple[Any, list[float]]:
    order = np.random.default_rng(config.seed).permutation(len(documents))
    batches = make_batches(documents, order, config.batch_size)
    optimiser = _sgd(config.self_training_rate)
    train = functools.partial(train_steps, network=network, optimiser=optimiser)
    state = State(parameters, optimiser.init(parameters), jax.device_put(np.int32(0)))
    shares, changes = classify(parameters, word_vectors, documents, network), []
    with progress_bar("Self-training", progress, range(config.max_refreshes)) as rounds:
        for _ in rounds:
            targets = jax.jit(sharpen)(shares)
            state = train(state, word_vectors, batches, targets, config.refresh_steps)
            before, shares = shares, classify(state.parameters, word_vectors, documents, network)
            changes.append(float(np.mean(before.argmax(1) != shares.argmax(1))))
            if changes[-1] < config.tolerance:
                break
    return state.parameters, changes
