"""From documents to a `Corpus` of term ids. `building` runs the stages in order. No JAX."""
