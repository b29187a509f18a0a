"""Joins MLPs into one with block-diagonal weights, which runs and is stored like any other."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from chromaseg.nn.layers import Layer
from chromaseg.nn.mlp import MLP


def average(networks: Sequence[MLP]) -> MLP:
    return weighted_sum(networks, [1 / len(networks)] * len(networks))


def weighted_sum(networks: Sequence[MLP], factors: Sequence[float]) -> MLP:
    """Of their logits. They need equally many layers, at least two."""
    layers = []
    for depth, peers in enumerate(zip(*(network.layers for network in networks), strict=True)):
        weights, biases = zip(*peers, strict=True)
        # After the features, each member's units read only its own units of the layer before.
        joined = block_diag(*weights) if depth else np.vstack(weights)
        layers.append(Layer(joined, np.concatenate(biases)))
    row = np.kron([factors], np.eye(len(layers[-1].biases) // len(factors))).astype(np.float32)
    return MLP((*layers[:-1], Layer(*(row @ part for part in layers[-1]))))


def with_more_inputs(network: MLP, inputs: int) -> MLP:
    """The same network, given further features that it ignores."""
    (weights, biases), *others = network.layers
    return MLP((Layer(np.pad(weights, [(0, 0), (0, inputs - weights.shape[1])]), biases), *others))
