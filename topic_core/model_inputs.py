"""What `fit` and `predict` of either model take: strings, a `Corpus`, or a matrix of counts."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse

from topic_core.categories.forms import terms_to_keep
from topic_core.categories.mentions import with_forms
from topic_core.categories.names import Category
from topic_core.errors import InputError
from topic_core.text.building import build_corpus
from topic_core.text.corpus import Corpus
from topic_core.text.count_matrix import column_names, counted_corpus, is_counts, words_of_counts
from topic_core.text.new_documents import encode_batches, encode_words, in_vocabulary
from topic_core.text.settings import TextSettings
from topic_core.text.vocabulary import Vocabulary

ModelInput: TypeAlias = Iterable[str | None] | Corpus | scipy.sparse.sparray | np.ndarray

_PART_TOKENS = 2**22
_NAME_THE_COLUMNS = (
    "A count matrix needs the names of its columns: pass terms=vectorizer.get_feature_names_out()."
)


def training_corpus(
    texts: Any,
    columns: Sequence[str],
    categories: Sequence[Category],
    settings: TextSettings,
    defaults: TextSettings,
) -> Corpus:
    """Return a corpus in which each form of the categories' names is a term.

    `columns` names those of a count matrix. `defaults` are the model's text settings.
    """
    if isinstance(texts, Corpus):
        for name, value in vars(settings).items():
            allowed = (getattr(known, name) for known in (defaults, texts.vocabulary.settings))
            # A model whose default is 0 makes that cut itself.
            if value not in allowed and (name != "min_documents" or defaults.min_documents):
                raise InputError(f"A Corpus has its own {name}. Pass that to build_corpus.")
        return with_forms(texts, categories)
    if columns:
        return counted_corpus(words_of_counts(texts, columns), settings, defaults)
    if is_counts(texts):
        raise InputError(_NAME_THE_COLUMNS)
    return with_forms(build_corpus(texts, settings, terms_to_keep(categories)), categories)


def new_corpora(
    texts: Any, terms: Iterable[str] | None, columns: Sequence[str], vocabulary: Vocabulary
) -> Iterator[Corpus]:
    """Yield new documents in a model's vocabulary, in one part or more, to bound the memory.

    `terms` names the columns of a count matrix, where they are not the `columns` of the training.
    """
    if terms is not None or is_counts(texts):
        names = columns if terms is None else column_names(terms)
        if not names:
            raise InputError(_NAME_THE_COLUMNS)
        spelled = [name.lower() for name in names] if vocabulary.settings.lowercase else names
        yield encode_words(words_of_counts(texts, spelled), vocabulary)
    elif not isinstance(texts, Corpus):
        yield from encode_batches(texts, vocabulary)
    else:
        yield from (in_vocabulary(part, vocabulary) for part in texts.parts(_PART_TOKENS))
