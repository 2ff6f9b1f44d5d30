"""Run the solver on any number of devices, with restarts and repairs."""
