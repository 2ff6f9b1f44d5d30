"""From files to a `Corpus` of token ids. Nothing here imports JAX."""
