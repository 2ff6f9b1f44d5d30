"""What is written to disk: the output folder, saved models and checkpoints."""
