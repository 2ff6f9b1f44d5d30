"""From a factorisation to topics: their terms, their scores and each document's weights."""
