"""The command line: `experiments.run`, `experiments.apply` and `experiments.benchmark`."""
