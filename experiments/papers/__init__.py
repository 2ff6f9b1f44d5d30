"""The papers' experiments, for `experiments.tables`."""
