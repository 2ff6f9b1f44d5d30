"""Each method's verdict on each pair."""

import dataclasses
import importlib.util
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int

from cate_jax.config import Config
from cate_jax.embedding.space import Space
from cate_jax.embedding.specificity import count_contexts
from cate_jax.entailment.baselines import context_entropy, skip_gram_vectors
from cate_jax.entailment.pairs import Pairs, as_pairs
from cate_jax.result import Result
from topic_core import InputError, Vocabulary

_SLQS_WINDOW = 2
_PAIRS_SHOWN = 10


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Pairs, and what each method says of them. A verdict of 0 is a tie or a missing word."""

    pairs: list[tuple[str, str]]
    kappa: Float[np.ndarray, "pair 2"]  # NaN for a word that has no vector
    verdicts: dict[str, Int[np.ndarray, "pair"]]  # 1: the second is more general; -1: the first
    skipped: dict[str, str]  # methods that did not run, and why

    @property
    def known(self) -> Bool[np.ndarray, "pair"]:
        """Whether both words are in the vocabulary."""
        return np.isfinite(self.kappa).all(axis=1)

    @property
    def coverage(self) -> float:
        return float(self.known.mean())

    @property
    def accuracy(self) -> dict[str, float]:
        """Each method's share of the known pairs whose second word it finds more general."""
        return {name: float(np.mean(v[self.known] == 1)) for name, v in self.verdicts.items()}

    def more_general(self, method: str = "kappa") -> list[str]:
        """Return each pair's more general word, or "" for a tie or a missing word."""
        if method not in self.verdicts:
            raise InputError(f"There is no verdict by {method!r}. Try: {', '.join(self.verdicts)}.")
        verdicts = zip(self.pairs, self.verdicts[method], strict=True)
        return [(first, "", second)[verdict + 1] for (first, second), verdict in verdicts]

    def table(self) -> dict[str, Any]:
        """Return the columns of `pairs.csv`, ready for `pandas.DataFrame`."""
        kappa = self.kappa.astype(object)
        kappa[np.isnan(self.kappa)] = None
        return {
            "first": [first for first, _ in self.pairs],
            "second": [second for _, second in self.pairs],
            "in_vocabulary": self.known,
            "first_kappa": kappa[:, 0],
            "second_kappa": kappa[:, 1],
        } | {f"general_by_{name}": self.more_general(name) for name in self.verdicts}

    def __repr__(self) -> str:
        lines = []
        for pair, kappa, general in zip(
            self.pairs[:_PAIRS_SHOWN], self.kappa, self.more_general(), strict=False
        ):
            shown = (
                f"{word} ({'no vector' if np.isnan(value) else f'kappa {value:.2f}'})"
                for word, value in zip(pair, kappa, strict=True)
            )
            verdict = f"{general} is more general" if general else "undecided"
            lines.append(f"{', '.join(shown)}: {verdict}")
        lines += [
            *(["..."] if len(self.pairs) > _PAIRS_SHOWN else []),
            f"\nIn the vocabulary: {self.known.sum():,} of {len(self.pairs):,} pairs "
            f"({self.coverage:.1%}). Share of those whose second word is found more general:",
        ]
        for name, accuracy in self.accuracy.items():
            ties = np.sum(self.verdicts[name][self.known] == 0)
            lines.append(f"  {name:10} {accuracy:.3f}" + (f"  (ties: {ties:,})" if ties else ""))
        return "\n".join(lines + [f"  {n:10} skipped: {why}" for n, why in self.skipped.items()])


def compare(
    model: Result | Space,
    pairs: Pairs,
    *,
    vec_norm: bool | Float[np.ndarray, "vocab dim"] = True,
    config: Config | None = None,
) -> Comparison:
    """Say which word of each pair is the more general, by κ, Frequency, SLQS and Vec-Norm.

    Args:
        model: What `cate_jax.fit`, `load` or `embed` returned. The baselines use its corpus.
        pairs: (hyponym, hypernym) pairs, or a file of them.
        vec_norm: Whether to train the skip-gram model that Vec-Norm needs, which is slow, or else
            its vectors, with a row for each term.
        config: Settings of that model; a result's own unless given.
    """
    pairs = as_pairs(pairs)
    space = model.space if isinstance(model, Result) else model
    config = config or (model.config if isinstance(model, Result) else None)
    ids = find_pairs(pairs, space.vocabulary, space.trained)
    known = (ids >= 0).all(1)
    passages = space.passages.read()
    contexts = count_contexts(passages, space.trained, _SLQS_WINDOW)
    terms = np.unique(ids[known])
    entropy = np.zeros(len(space.vocabulary))
    entropy[terms] = context_entropy(contexts, terms)
    generality = {
        "kappa": -space.specificity,
        "frequency": space.vocabulary.counts,
        "slqs": entropy,
    }
    skipped = {}
    if isinstance(vec_norm, np.ndarray):
        generality["vec_norm"] = -np.linalg.norm(vec_norm, axis=1)
    elif not vec_norm:
        skipped["vec_norm"] = "it was switched off"
    elif importlib.util.find_spec("gensim") is None:
        skipped["vec_norm"] = "it needs gensim; install cate-jax[baselines]"
    else:
        vectors = skip_gram_vectors(passages, space.trained, config)
        generality["vec_norm"] = -np.linalg.norm(vectors, axis=1)
    verdicts = {
        name: known * np.sign(np.nan_to_num(values[ids[:, 1]] - values[ids[:, 0]])).astype(int)
        for name, values in generality.items()
    }
    return Comparison(pairs, np.where(ids >= 0, space.specificity[ids], np.nan), verdicts, skipped)


def find_pairs(
    pairs: list[tuple[str, str]], vocabulary: Vocabulary, trained: Bool[np.ndarray, "vocab"]
) -> Int[np.ndarray, "pair 2"]:
    """Return the words' ids, or -1 for one that is not `trained`. Some pair must have both."""
    spelled = vocabulary.spell(word for pair in pairs for word in pair)
    ids = np.array([vocabulary.index.get(term, -1) for term in spelled]).reshape(-1, 2)
    ids = np.where(trained[ids], ids, -1)
    if not (ids >= 0).all(1).any():
        missing = dict.fromkeys(np.array(pairs)[ids < 0].tolist())
        raise InputError(
            f"No pair has both words in the vocabulary, which lacks {list(missing)[:5]}. It leaves "
            "out stop words and rare terms: use a larger corpus, or lower min_count."
        )
    return ids
