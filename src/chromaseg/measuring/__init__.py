"""Measures of masks and images, and metrics against ground truth."""
