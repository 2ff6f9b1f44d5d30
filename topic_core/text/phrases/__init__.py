"""Find the phrases of a corpus, and put them in place of their words."""
