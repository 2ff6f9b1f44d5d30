"""A module for each table, which `--table=cate_NAME` runs."""
