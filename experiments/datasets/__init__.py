"""Corpora that configs name."""
