"""Lexical entailment for the commands."""

import dataclasses
import sys

import cate_jax
from experiments.cli.jobs import Request
from experiments.cli.outputs import Outputs
from topic_core import InputError, TextSettings, Timer, check_settings, setting


@dataclasses.dataclass(frozen=True)
class Options:
    """What only lexical entailment reads."""

    pairs: str = setting(
        "", "File of word pairs: hyponym and hypernym, one pair a row; BLESS unless given."
    )
    saved_model: str = setting("", "Model folder of a CatE run, to use in place of training.")
    vec_norm: bool = setting(True, "Also train skip-gram, for the Vec-Norm baseline.")

    def __post_init__(self) -> None:
        check_settings(self)


CONFIG = cate_jax.Config()
TEXT_SETTINGS = TextSettings()
OPTIONS = Options()


def run(request: Request) -> Outputs:
    options, config, timer = request.options, request.config, Timer()
    if request.categories:
        raise InputError("Entailment uses no categories. Leave out --categories.")
    if request.verdicts():
        raise InputError("Entailment labels no documents. Leave out the checked rows.")

    from cate_jax import entailment
    from cate_jax.embedding.streams import trained_terms
    from experiments.datasets.bless import load_pairs
    from topic_core import build_corpus

    pairs = load_pairs(options.pairs, request.data_dir)
    if options.saved_model:
        with timer("load"):
            result = cate_jax.load(options.saved_model)
        space, config = result.space, result.config
    else:
        texts = request.texts()
        with timer("tokenise"):
            corpus = build_corpus(texts, request.text_settings)
        entailment.find_pairs(pairs, corpus.vocabulary, trained_terms(corpus, config))  # fail early
        space = cate_jax.embed(
            corpus,
            config,
            progress=request.progress,
            timer=timer,
            checkpoint_dir=request.checkpoint_dir,
        )
    if request.progress and options.vec_norm:
        print("Running the baselines. --novec_norm skips the slow one.", file=sys.stderr)
    with timer("compare"):
        comparison = entailment.compare(space, pairs, vec_norm=options.vec_norm, config=config)
    return Outputs(
        summary=str(comparison),
        documents=None,
        metrics={
            "tokens": len(space.words.ids),
            "pairs": len(pairs),
            "pairs_in_vocabulary": int(comparison.known.sum()),
            "scores": comparison.accuracy | {"coverage": comparison.coverage},
            "skipped": comparison.skipped,
        },
        seconds=timer.seconds,
        tables={"pairs.csv": comparison.table()},
    )
