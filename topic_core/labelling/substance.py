"""Which documents say enough to have a category at all."""

import numpy as np
import pyarrow as pa
from jaxtyping import Bool, Int

from topic_core.arrays.ragged import Ragged
from topic_core.text.corpus import Corpus
from topic_core.text.words.document_languages import other_languages
from topic_core.text.words.stop_words import STOP_WORDS, mark_stop_words
from topic_core.text.words.word_pattern import matching


def content_words(corpus: Corpus) -> Int[np.ndarray, "document"]:
    """Count each text's words, known or not, but for function words, numbers and Latin letters."""
    words, used = corpus.words, pa.array(corpus.words.ids).dictionary_encode()
    spelled = words.lexicon.arrow.take(used.dictionary)
    empty = mark_stop_words(spelled, STOP_WORDS) | matching(spelled, r"^[A-Za-z]$")
    return (
        Ragged(words.ids, words.offsets, len(words.lexicon))
        .where(~empty[used.indices.to_numpy()])
        .lengths
    )


def is_foreign(corpus: Corpus) -> Bool[np.ndarray, "document"]:
    """Tell whether each text is in a language that the model's own corpus did not show."""
    return other_languages(corpus.words, corpus.vocabulary.languages) != ""
