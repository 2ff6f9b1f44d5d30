"""What `fit` shows on stderr."""

import sys
import warnings
from collections.abc import Sequence

from tqdm import tqdm

from cate_jax.embedding.epochs import Progress
from topic_core import Corpus, Mentions
from topic_core.categories.absent import absent_notes


def show_mentions(corpus: Corpus, mentions: Sequence[Mentions]) -> None:
    counts = (" | ".join(f"{name} {count:,}" for name, count in m.counts.items()) for m in mentions)
    sizes = f"{corpus.num_words:,} words, {len(corpus.vocabulary):,} terms"
    print(f"{sizes}. Mentions: {', '.join(counts)}" if mentions else sizes, file=sys.stderr)
    for note in (note for own in mentions for note in absent_notes(corpus.vocabulary, own)):
        print(f"Note: {note}", file=sys.stderr)


def show_notice(notice: str, progress: bool) -> None:
    """Say that the default encoder could not be had. Even a quiet run must not hide that."""
    if progress:
        print(notice, file=sys.stderr)
    else:
        warnings.warn(notice, stacklevel=3)


class ProgressBar:
    """A bar of words trained on, counted before subsampling. It appears at the first report."""

    def __init__(self, words: int, enabled: bool) -> None:
        self.words, self.enabled = words, enabled
        self.bar: tqdm | None = None

    def __call__(self, progress: Progress) -> None:
        if self.bar is None:
            if self.enabled and progress.epoch:
                done = f"{progress.epoch:.3g} of {progress.epochs} epochs"
                print(f"Going on from a checkpoint, after {done}", file=sys.stderr)
            self.bar = tqdm(
                desc="Training",
                total=progress.epochs * self.words,
                initial=round(progress.epoch * self.words),
                unit=" words",
                unit_scale=True,
                disable=not self.enabled,
                mininterval=0.2 if sys.stderr.isatty() else 5,
            )
        self.bar.update(round(progress.epoch * self.words) - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
