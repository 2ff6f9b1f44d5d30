"""A corpus, its names and its labels, with the fits that the tables ask for."""

import dataclasses
import functools
import hashlib
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Int

import cate_jax
from experiments.cli.inputs import Inputs
from experiments.cli.options import FileOptions, RunOptions
from experiments.papers.cache import Cache
from experiments.papers.cate import published
from experiments.papers.cate.baselines.peers import Peers
from experiments.papers.cate.baselines.text import Text
from experiments.papers.cate.options import Comparison
from topic_core import Corpus, InputError, Mentions, TextSettings, Timer, build_corpus
from topic_core.categories.absent import refuse_absent
from topic_core.categories.mentions import find_mentions, with_forms
from topic_core.categories.names import label_key
from topic_core.fingerprint import code_fingerprint, fingerprint
from topic_core.metrics import f1_scores
from topic_core.settings import pop_fields


class Task:
    """Everything is read or computed when it is first asked for. No method sees `truth`."""

    def __init__(
        self, source: Any, options: Comparison, text: TextSettings, config: cate_jax.Config
    ) -> None:
        values = dataclasses.asdict(source)
        self.files = FileOptions(**pop_fields(values, FileOptions))
        self.run = RunOptions(**values)
        self.inputs = Inputs(self.files, self.run, Timer())
        self.options, self.text_settings, self.config = options, text, config
        self._last_fit: tuple[cate_jax.Config, cate_jax.Result] | None = None

    @property
    def texts(self) -> Sequence[str]:
        return self.inputs.documents.texts

    @functools.cached_property
    def names(self) -> list[str]:
        if len(self.inputs.categories) < 2:
            raise InputError('This table needs two names or more, as in --categories="oil,gold".')
        return [category.name for category in self.inputs.categories]

    @property
    def paper_task(self) -> str:
        dataset = "" if self.files.corpus else self.run.dataset
        kind = (dataset, self.run.authors_categories or self.files.label_column)
        return self.options.paper_task or published.NEAREST_TASK.get(kind, published.USUAL_TASK)

    def paper_figures(self, table: dict[str, Any], method: str, *columns: str) -> dict[str, float]:
        if method not in table:
            return {}
        return dict(
            zip(columns, table[method][published.TASKS.index(self.paper_task)], strict=True)
        )

    @functools.cached_property
    def truth(self) -> Int[np.ndarray, "document"] | None:
        """Each document's category, or -1 unless it has exactly one. `None` without labels."""
        places = {label_key(name): place for place, name in enumerate(self.names)}
        labels = self.inputs.labels if len(self.texts) else None
        if labels is None:
            return None
        truth = np.array([places.get(label_key(label), -1) for label in labels])
        if unlabelled := [name for place, name in enumerate(self.names) if place not in truth]:
            usual = ", ".join(repr(label) for label, _ in Counter(labels).most_common(20))
            raise InputError(
                f"No document has {' or '.join(map(repr, unlabelled))} as its only label. Map "
                f"names to labels, as in --label_values='britain: uk'. The commonest are: {usual}."
            )
        return truth

    def require_labels(self) -> Int[np.ndarray, "document"]:
        if self.truth is None:
            raise InputError("This table scores against known labels. Give --label_column.")
        return self.truth

    def f1_scores(self, predicted: Sequence[int]) -> dict[str, float]:
        """Score category numbers over the documents that have exactly one category."""
        truth = self.require_labels()
        return f1_scores(np.asarray(predicted)[truth >= 0].tolist(), truth[truth >= 0].tolist())

    def numbered(self, labels: Sequence[str]) -> list[int]:
        places = {name: place for place, name in enumerate(self.names)}
        return [places.get(label, -1) for label in labels]

    @functools.cached_property
    def corpus(self) -> Corpus:
        """The baselines' corpus. Tasks on one text share it, if their names are terms anyway."""
        return with_forms(build_corpus(self.texts, self.text_settings), self.inputs.categories)

    @functools.cached_property
    def mentions(self) -> list[Mentions]:
        """The baselines know a category by its mentions alone."""
        mentions = (
            find_mentions(self.corpus, self.inputs.categories) if self.inputs.categories else []
        )
        refuse_absent(self.corpus.vocabulary, mentions)
        return mentions

    @functools.cached_property
    def cache(self) -> Cache:
        digest = hashlib.sha256()
        for text in self.texts:
            digest.update(text.encode(errors="replace") + b"\0")
        code = code_fingerprint(
            "topic_core", "cate_jax.entailment", "experiments.papers.cate.baselines"
        )
        settings = {k: v for k, v in vars(self.text_settings).items() if v != vars(_PLAIN)[k]}
        scope = (digest.hexdigest(), settings, self.corpus.vocabulary.kept, code)
        return Cache(self.options.cache_dir, scope)

    @functools.cached_property
    def peers(self) -> Peers:
        text, options = Text.of(self.corpus, self.mentions), self.options
        settings = (self.config, options.peer_epochs, options.sweeps)
        return Peers(text, self.mentions, *settings, self.cache, self.announce)

    def cate_key(self, config: cate_jax.Config) -> str:
        """Name a fit of CatE in the cache. The name changes with the library's code."""
        return fingerprint(
            code_fingerprint("topic_core", "cate_jax"), config, self.inputs.categories
        )

    def fit(self, config: cate_jax.Config) -> cate_jax.Result:
        """Fit CatE just as experiments.run does."""
        if self._last_fit is None or self._last_fit[0] != config:
            self.announce("Fitting CatE")
            named, text = self.inputs.categories, self.text_settings
            result = cate_jax.fit(self.texts, named, config, text_settings=text, progress=False)
            self._last_fit = (config, result)
        return self._last_fit[1]

    def outcome(self, config: cate_jax.Config, words: Sequence[str] = ()) -> dict[str, Any]:
        """Return CatE's `topics`, its `labels` as numbers, and the `kappa` of the known `words`."""

        def compute() -> dict[str, Any]:
            result = self.fit(config)
            space, index = result.space, result.vocabulary.index
            ids = zip(words, map(index.get, result.vocabulary.spell(words)), strict=True)
            known = {word: term for word, term in ids if term is not None and space.trained[term]}
            return {
                "topics": list(result.topics.values()),
                "labels": self.numbered(result.documents.nearest),
                "kappa": {word: float(space.specificity[term]) for word, term in known.items()},
            }

        return self.cache.value(("CatE", self.cate_key(config), list(words)), compute)

    def announce(self, step: str) -> None:
        if self.files.progress:
            print(step, file=sys.stderr, flush=True)


_PLAIN = TextSettings()
