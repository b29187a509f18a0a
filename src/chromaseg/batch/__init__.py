"""Runs a job over many files: on every core or a Dask cluster, and from where it last stopped."""
