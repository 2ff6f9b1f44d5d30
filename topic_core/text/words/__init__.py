"""Split text into words, and find its languages and stop words."""
