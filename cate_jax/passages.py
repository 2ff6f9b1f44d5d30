"""The units of text that the model learns from."""

import dataclasses

import numpy as np
from jaxtyping import Bool, Int

from topic_core import Corpus


def count_passages(
    corpus: Corpus, trained: Bool[np.ndarray, "vocab"], length: int
) -> Int[np.ndarray, "document"]:
    """Return how many passages each document gives: none if it has no `trained` term.

    A long document mentions every category somewhere and so tells none apart. One over twice
    `length` gives several passages.
    """
    useful = np.diff(np.searchsorted(np.flatnonzero(trained[corpus.tokens]), corpus.offsets)) > 0
    return useful * (np.maximum(corpus.lengths // length, 1) if length else 1)


def cut_passages(corpus: Corpus, parts: Int[np.ndarray, "document"]) -> Corpus:
    """Return the corpus with each document cut into its number of equal parts."""
    document = np.repeat(np.arange(len(corpus)), parts)
    part = np.arange(len(document)) - np.searchsorted(document, document)
    sizes = (corpus.lengths[document] + part) // parts[document]
    tokens = corpus.tokens[np.repeat(parts > 0, corpus.lengths)]
    return dataclasses.replace(
        corpus, tokens=tokens, offsets=np.concatenate([[0], np.cumsum(sizes)])
    )
