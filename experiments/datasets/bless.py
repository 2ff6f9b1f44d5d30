"""The hypernym pairs of BLESS (Baroni and Lenci, 2011), from Facebook Research's hypernymysuite."""

from collections import Counter
from collections.abc import Sequence

from cate_jax.entailment.pairs import filled_rows, read_pairs
from experiments.datasets.download import Archive, data_folder, obtain
from topic_core import InputError

ARCHIVE = Archive(
    "https://raw.githubusercontent.com/facebookresearch/hypernymysuite/"
    "6891e0eb14edc1abcaa613cadd44a41f5811fae4/data/bless.tsv",
    blob_id="a71b3b2da67886d2d1f4d2e0dc4cde694ad0664b",
)


def load_pairs(pairs: str = "", data_dir: str = "") -> list[tuple[str, str]]:
    """Return the (hyponym, hypernym) pairs of a file, or BLESS's if `pairs` is "" or "bless".

    `data_dir` may hold the source's bless.tsv, or a pairs.tsv that is taken as it is.
    """
    if pairs not in ("", "bless"):
        return read_pairs(pairs)
    folder = data_folder("bless", data_dir)
    if (folder / "pairs.tsv").is_file():
        return read_pairs(folder / "pairs.tsv")
    path, _ = obtain(ARCHIVE, folder)
    rows = filled_rows(path, "word1")
    if not rows or rows[0][:3] != ["word1", "word2", "label"]:
        raise InputError(f"{path} lacks the columns word1, word2 and label. Give it as --pairs.")
    return [(row[0], row[1]) for row in rows if row[2:3] == ["True"]]


def held_out(pairs: Sequence[tuple[str, str]]) -> list[bool]:
    """Mark the pairs of the hypernyms that had no part in choosing our estimator of κ.

    With the hypernyms in order of their number of pairs, those are the middle two of each four.
    """
    sizes = Counter(hypernym for _, hypernym in pairs)
    ranked = sorted(sizes, key=lambda hypernym: (-sizes[hypernym], hypernym))
    unseen = {*ranked[1::4], *ranked[2::4]}
    return [hypernym in unseen for _, hypernym in pairs]
