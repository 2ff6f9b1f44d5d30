"""Text that a corpus repeats: copies of documents, and boilerplate inside them."""
