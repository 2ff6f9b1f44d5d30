"""What the CatE paper's tables share. The tables themselves are `experiments.tables.cate_*`."""
