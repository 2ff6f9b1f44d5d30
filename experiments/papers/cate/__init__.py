"""The experiments of the CatE paper (Meng et al.)."""
