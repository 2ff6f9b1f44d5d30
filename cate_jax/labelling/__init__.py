"""From vectors to what the shared labelling model sees, and from its labels to a classifier."""
