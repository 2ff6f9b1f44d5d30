"""Choose the encoder for a corpus, and do without the default one where it cannot be had."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from jaxtyping import Float

from topic_core.categories.names import Category
from topic_core.encoder.any_encoder import EncoderChoice, Reader
from topic_core.encoder.corpus_vectors import made_by
from topic_core.encoder.hub import DEFAULT_WIDTH, ENGLISH, MULTILINGUAL
from topic_core.errors import InputError
from topic_core.text.corpus import Corpus
from topic_core.text.vocabulary import Vocabulary
from topic_core.text.words.word_pattern import matching

AUTO, NONE = "auto", "none"
_MOST_OTHER_SCRIPTS = 0.1  # the share of words, in a corpus that the English model is to read
_OTHER_SCRIPT = r"[^\P{L}\p{Latin}]"


def default_encoder(vocabulary: Vocabulary, categories: Sequence[Category]) -> str:
    """Return the English model, unless the corpus or the names need the multilingual one."""
    other = np.average(matching(vocabulary.spaced, _OTHER_SCRIPT), weights=vocabulary.counts + 1e-9)
    names = matching(pa.array([category.name for category in categories]), _OTHER_SCRIPT)
    needs_more = vocabulary.languages != ("en",) or max(other, names.mean()) > _MOST_OTHER_SCRIPTS
    return MULTILINGUAL if needs_more else ENGLISH


def keyword(choice: EncoderChoice) -> str:
    """Return `AUTO` or `NONE` if that is what was chosen, in any letter case, or else ""."""
    typed = (choice.strip().lower() or AUTO) if isinstance(choice, str) else ""
    return typed if typed in (AUTO, NONE) else ""


def choose_reader(
    named: Reader | None,
    choice: EncoderChoice,
    corpus: Corpus,
    categories: Sequence[Category],
    vectors: Float[np.ndarray, "document dim"] | None,
    progress: bool,
) -> tuple[Reader | None, str]:
    """Return the encoder to use, and a warning for the user if the default one cannot be loaded.

    The user's own `vectors` go only with the encoder that made them.
    """
    if named and vectors is not None and not made_by(named, corpus, vectors):
        raise InputError(
            f"The encoder {named.source} does not give these vectors for these texts. Give the "
            "encoder that made them, with the vectors in the texts' order, or leave one out."
        )
    if keyword(choice) != AUTO or (vectors is not None and vectors.shape[1] != DEFAULT_WIDTH):
        return named, ""
    try:
        reader = Reader.open(default_encoder(corpus.vocabulary, categories), progress)
    except InputError as error:
        return None, (
            "Fitted without an encoder: a name counts only where the text uses its words, so "
            f"labels and terms may be much worse. {error} Fit again when online, or give "
            "--encoder=FOLDER."
        )
    return reader if vectors is None or made_by(reader, corpus, vectors) else None, ""
