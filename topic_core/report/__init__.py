"""The findings as a page, as figures and as DataFrames. No JAX."""
