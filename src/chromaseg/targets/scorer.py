"""The small perceptron that turns features into a logit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chromaseg.arrays import Floats, Ints
from chromaseg.jit import kernel
from chromaseg.targets.layers import Layer
from chromaseg.vectors import LANES, aligned, larger, load, repeat, store

_BLOCK = 4 * LANES


@dataclass(frozen=True, eq=False, repr=False)
class Scorer:
    """Dense layers with a ReLU between them. The last has one output."""

    layers: tuple[Layer, ...]

    def logits(self, features: Floats) -> Floats:
        """The logit at each position of the (features, ...) array."""
        columns = np.ascontiguousarray(features).reshape(len(features), -1)
        values = aligned(2, self._stacked[0].shape[1], _BLOCK)
        return _forward(columns, *self._stacked, values).reshape(features.shape[1:])

    @cached_property
    def _stacked(self) -> tuple[Floats, Floats, Ints]:
        """All layers in two arrays, padded with zeros to an even size, and their widths."""
        widths = [self.layers[0].weights.shape[1], *(len(layer.biases) for layer in self.layers)]
        size = max(widths) + max(widths) % 2
        weights = np.zeros((len(self.layers), size, size), np.float32)
        biases = np.zeros((len(self.layers), size), np.float32)
        for depth, layer in enumerate(self.layers):
            weights[depth, : widths[depth + 1], : widths[depth]] = layer.weights
            biases[depth, : widths[depth + 1]] = layer.biases
        return weights, biases, np.array(widths, np.int32)


def average(scorers: Sequence[Scorer]) -> Scorer:
    """One scorer whose logit is the mean of theirs. They need equally many layers, at least two."""
    layers = []
    for depth, peers in enumerate(zip(*(scorer.layers for scorer in scorers), strict=True)):
        weights = [peer.weights for peer in peers]
        if depth:  # Each scorer's units read only its own units of the layer before.
            weights = [
                np.hstack(
                    [
                        own
                        if own is other
                        else np.zeros_like(own, shape=(len(own), other.shape[1]))
                        for other in weights
                    ]
                )
                for own in weights
            ]
        layers.append(Layer(np.vstack(weights), np.concatenate([peer.biases for peer in peers])))
    layers[-1] = Layer(*(part.mean(axis=0, keepdims=True) for part in layers[-1]))
    return Scorer(tuple(layers))


@kernel
def _forward(
    features: Floats, weights: Floats, biases: Floats, widths: Ints, values: Floats
) -> Floats:
    """Takes a block through all layers while it is in the cache, two units at a time.

    Matrix products would do, but BLAS starts threads that fight those of a batch.
    """
    count = features.shape[1]
    result = np.empty((1, count + _BLOCK), np.float32)
    for start in range(0, count, _BLOCK):
        for i in range(widths[0]):
            if start + _BLOCK <= count:
                for j in range(0, _BLOCK, LANES):
                    store(values, (0, i, j), load(features, (i, start + j)))
            else:
                for j in range(_BLOCK):
                    values[0, i, j] = features[i, min(start + j, count - 1)]
        for depth in range(len(weights)):
            floor, side = np.float32(0 if depth + 1 < len(weights) else -np.inf), depth % 2
            inputs = np.uint32(widths[depth])
            for o in range(0, widths[depth + 1], 2):
                a0 = a1 = a2 = a3 = repeat(biases[depth, o])
                b0 = b1 = b2 = b3 = repeat(biases[depth, o + 1])
                first, second = weights[depth, o], weights[depth, o + 1]
                for i in range(inputs):
                    u, w = first[i], second[i]
                    x0, x1 = load(values, (side, i, 0)), load(values, (side, i, LANES))
                    x2, x3 = load(values, (side, i, 2 * LANES)), load(values, (side, i, 3 * LANES))
                    a0, a1, a2, a3 = a0 + u * x0, a1 + u * x1, a2 + u * x2, a3 + u * x3
                    b0, b1, b2, b3 = b0 + w * x0, b1 + w * x1, b2 + w * x2, b3 + w * x3
                for k, (a, b) in enumerate(((a0, b0), (a1, b1), (a2, b2), (a3, b3))):
                    store(values, (1 - side, o, k * LANES), larger(a, floor))
                    store(values, (1 - side, o + 1, k * LANES), larger(b, floor))
        for j in range(0, _BLOCK, LANES):
            store(result, (0, start + j), load(values, (len(weights) % 2, 0, j)))
    return result[0, :count]
