"""Joins scorers side by side into one, which runs and is stored like any other."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from chromaseg.targets.layers import Layer
from chromaseg.targets.scorer import Scorer


def average(scorers: Sequence[Scorer]) -> Scorer:
    return weighted_sum(scorers, [1 / len(scorers)] * len(scorers))


def weighted_sum(scorers: Sequence[Scorer], factors: Sequence[float]) -> Scorer:
    """Of their logits. They need equally many layers, at least two."""
    layers = []
    for depth, peers in enumerate(zip(*(scorer.layers for scorer in scorers), strict=True)):
        weights, biases = zip(*peers, strict=True)
        # After the features, each scorer's units read only its own units of the layer before.
        joined = block_diag(*weights) if depth else np.vstack(weights)
        layers.append(Layer(joined, np.concatenate(biases)))
    row = np.array([factors], np.float32)
    return Scorer((*layers[:-1], Layer(*(row @ part for part in layers[-1]))))


def widened(scorer: Scorer, inputs: int) -> Scorer:
    """The same scorer, given further features that it ignores."""
    (weights, biases), *others = scorer.layers
    return Scorer(
        (Layer(np.pad(weights, [(0, 0), (0, inputs - weights.shape[1])]), biases), *others)
    )
