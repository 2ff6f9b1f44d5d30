"""The command line: `run`, `apply`, `ask` and `benchmark`."""
