"""Lexical entailment: which word of a pair is the more general, by κ and by three baselines."""

from cate_jax.entailment.baselines import context_entropy, skip_gram_vectors
from cate_jax.entailment.comparison import Comparison, compare, find_pairs
from cate_jax.entailment.pairs import read_pairs

__all__ = [
    "Comparison",
    "compare",
    "context_entropy",
    "find_pairs",
    "read_pairs",
    "skip_gram_vectors",
]
