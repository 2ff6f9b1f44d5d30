"""Learn the vectors and each term's specificity: Eq. 6 to 8 of the paper, and their training."""
