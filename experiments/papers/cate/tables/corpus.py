"""CatE paper, Figure 2: the size of the corpus, and of each category."""

from collections.abc import Iterator
from typing import Any

from experiments.papers.cate.options import TASK_OPTIONS
from experiments.papers.table import Table

OPTIONS = TASK_OPTIONS


def run(*options: Any) -> Iterator[Table]:
    from experiments.papers.cate.task import Task

    task = Task(*options)
    truth, corpus = task.truth, task.corpus
    sizes = {
        "Documents": len(corpus),
        "Repeats": int(corpus.repeats.sum()),
        "In one category": None if truth is None else int((truth >= 0).sum()),
        "Words": corpus.num_words,
        "Terms": len(corpus.vocabulary),
        "Phrases": sum(" " in term for term in corpus.vocabulary.terms),
    }
    yield Table("The corpus", [sizes])

    rows = []
    for place, (name, mention) in enumerate(zip(task.names, task.mentions, strict=True)):
        row: dict[str, Any] = {"Category": name, "Mentions": sum(mention.counts.values())}
        if truth is not None:
            documents = int((truth == place).sum())
            row |= {"Documents": documents, "Share": documents / int((truth >= 0).sum())}
        rows.append(row)
    notes = [
        "Mentions are uses of the name and its seeds, also as plurals or inside phrases.",
        "The paper keeps only categories of over 100 documents, and documents with one label. "
        "Here every method reads all the documents.",
    ]
    yield Table("The categories", rows, notes, suffix="categories")
