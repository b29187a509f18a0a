"""Targets: what to look for, how regions are scored against it, and how it is learned."""
