"""People's verdicts on terms, for the paper's MACC."""

from collections import defaultdict
from collections.abc import Sequence

from cate_jax.entailment.pairs import filled_rows
from experiments.papers.cate.postings import Phrase, phrases
from topic_core import InputError
from topic_core.categories.names import label_key
from topic_core.paths import user_path

Judgements = dict[Phrase, list[int]]  # each judge's category for the term, or -1 for none

_LAYOUT = (
    "Give a header that starts with 'term', a term a row, and a column for each judge, who "
    "writes the term's category or 'none'."
)


def read_judgements(file: str, names: Sequence[str]) -> Judgements:
    """Read a table in the layout of SeedTopicMine's annotations. An empty cell is no verdict."""
    path = user_path(file)
    header, *rows = filled_rows(path, "term") or [[""]]
    if label_key(header[0]) not in ("term", "terms"):
        raise InputError(f"{path} has no column 'term' at its left. {_LAYOUT}")
    places = {"none": -1} | {label_key(name): place for place, name in enumerate(names)}
    verdicts = defaultdict(list)
    for term, row in zip(phrases([row[0] for row in rows]), rows, strict=True):
        for cell in filter(None, row[1:] if row != header else ()):
            if label_key(cell) not in places:
                raise InputError(
                    f"{path} gives {row[0]!r} the category {cell!r}, which is none of: "
                    f"{', '.join(names)}. {_LAYOUT}"
                )
            verdicts[term].append(places[label_key(cell)])
    if not verdicts:
        raise InputError(f"{path} holds no verdict. {_LAYOUT}")
    return dict(verdicts)
