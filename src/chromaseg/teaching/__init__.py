"""Fits a target to labelled examples: augmentation, sampling, fitting and cross-validation."""
