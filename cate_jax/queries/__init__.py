"""Questions to a trained model, none of which trains it again."""
