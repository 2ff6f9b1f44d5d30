"""The commands: `run`, `apply`, `ask`, `tables` and `benchmark`."""
