"""Rebuilds the built-in targets from a data folder."""
