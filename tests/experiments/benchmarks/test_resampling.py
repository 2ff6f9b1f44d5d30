import numpy as np

from experiments.benchmarks.resampling import heaps_exponent, write_resampled
from topic_core import build_corpus
from topic_core.text.words.splitting import split_words


def test_a_larger_corpus_has_the_size_asked_and_grows_like_its_source(tmp_path):
    ranks = np.random.default_rng(0).zipf(1.6, (400, 50))
    source = [" ".join(f"w{rank}x" for rank in row) for row in ranks]
    write_resampled(source, tmp_path / "large.txt", words=200_000, documents=3_000)
    texts = (tmp_path / "large.txt").read_text(encoding="utf-8").splitlines()
    assert len(texts) == 3_000 and sum(len(text.split()) for text in texts) == 200_000

    small, corpus = split_words(source), build_corpus(texts)
    expected = len(small.lexicon.strings) * 10 ** heaps_exponent(small.ids)
    assert 0.7 < len(corpus.words.lexicon) / expected < 1.3
    assert not corpus.repeats.any() and any("q" in term for term in corpus.vocabulary.terms)
