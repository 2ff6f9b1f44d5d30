"""A module for each table, which `--table=dml_NAME` runs."""
