"""Choose each category's terms: by the paper's Eq. 12, or by the default ranking."""
