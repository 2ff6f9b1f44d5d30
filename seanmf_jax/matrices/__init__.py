"""From a corpus to the matrices that are factorised."""
