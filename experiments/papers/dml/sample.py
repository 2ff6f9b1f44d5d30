"""A data set as the paper samples and tokenises it, which its Table 1 gives away."""

import dataclasses
import re

import numpy as np
import scipy.sparse

from experiments.datasets import load_dataset
from experiments.papers.dml.options import NAMES, Options
from topic_core import InputError
from topic_core.arrays.ragged import Ragged
from topic_core.text.words.stop_words import STOP_WORDS

DOCUMENTS = 1000
_NOT_IN_WORDS = re.compile(r"[^A-Za-z\s-]")


@dataclasses.dataclass(frozen=True, eq=False)
class Sample:
    """The first rows of a data set, and the counts of their terms in them and in the other rows."""

    dataset: str
    words: list[list[str]]  # stop words included
    labels: list[str]
    terms: list[str]
    counts: scipy.sparse.csr_array
    held_out: scipy.sparse.csr_array
    verified: bool  # these are the source's own files, and so its order

    @property
    def name(self) -> str:
        return NAMES[self.dataset]

    @property
    def notes(self) -> list[str]:
        if self.verified:
            return []
        return [f"{self.name} is not from the source's files, so its rows may not be the paper's."]


def samples(options: Options, sizes: dict[str, int]) -> list[Sample]:
    """Read all of a table's data sets, so that a missing one fails before any long work."""
    if options.dataset and options.dataset not in sizes:
        raise InputError(f"The paper has this table only for {' and '.join(sizes)}.")
    wanted = [options.dataset] if options.dataset else sizes
    return [_sample(name, options.documents or sizes[name], options.data_dir) for name in wanted]


def split_words(text: str) -> list[str]:
    """Keep letters, their case and inner hyphens: "Freezing/TFS 2008" gives `FreezingTFS`."""
    return list(filter(None, (word.strip("-") for word in _NOT_IN_WORDS.sub("", text).split())))


def _sample(dataset: str, size: int, data_dir: str) -> Sample:
    documents = load_dataset(dataset, data_dir)
    words = list(map(split_words, documents.texts))
    if len(words) <= size:
        raise InputError(
            f"{dataset} has {len(words):,} rows, and some must be held out. "
            "Give a lower number as --documents."
        )
    terms = sorted({word for row_words in words[:size] for word in row_words} - STOP_WORDS)
    index = {term: column for column, term in enumerate(terms)}
    known = [[index[word] for word in row_words if word in index] for row_words in words]
    tokens = np.array([column for row_words in known for column in row_words], np.int32)
    counts = Ragged(tokens, np.cumsum([0, *map(len, known)]), len(terms)).document_term()
    labels, verified = documents.columns["label"][:size], bool(documents.source.get("verified"))
    return Sample(dataset, words[:size], labels, terms, counts[:size], counts[size:], verified)
