"""The small perceptron that turns features into a logit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Floats, Ints
from chromaseg.jit import kernel

_BLOCK = 384


class Layer(NamedTuple):
    weights: Floats  # (outputs, inputs, ...)
    biases: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Scorer:
    """Dense layers with a ReLU between them. The last has one output."""

    layers: tuple[Layer, ...]

    def logits(self, features: Floats) -> Floats:
        """The logit at each position of the (features, ...) array."""
        columns = features.reshape(len(features), -1)
        return _forward(columns, *self._stacked).reshape(features.shape[1:])

    @cached_property
    def _stacked(self) -> tuple[Floats, Floats, Ints]:
        """All layers in two arrays, padded with zeros to a multiple of four, and their widths."""
        widths = [self.layers[0].weights.shape[1], *(len(layer.biases) for layer in self.layers)]
        size = -(-max(widths) // 4) * 4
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
def _forward(features: Floats, weights: Floats, biases: Floats, widths: Ints) -> Floats:
    """Takes a block through all layers while it is in the cache, two units at a time.

    Matrix products would do, but BLAS starts threads that fight those of a batch.
    """
    count = features.shape[1]
    result = np.empty(count, np.float32)
    values = np.zeros((2, weights.shape[1], _BLOCK), np.float32)
    for start in range(0, count, _BLOCK):
        length = min(_BLOCK, count - start)
        for i in range(widths[0]):
            source, row = features[i, start:], values[0, i]
            for j in range(length):
                row[j] = source[j]
        for depth in range(len(weights)):
            inputs, outputs = values[depth % 2], values[1 - depth % 2]
            floor = np.float32(0 if depth + 1 < len(weights) else -np.inf)
            for o in range(0, widths[depth + 1], 2):
                first, second = outputs[o], outputs[o + 1]
                for j in range(length):
                    first[j], second[j] = biases[depth, o], biases[depth, o + 1]
                for i in range(0, widths[depth], 4):
                    u, w = weights[depth, o, i:], weights[depth, o + 1, i:]
                    u0, u1, u2, u3, w0, w1, w2, w3 = u[0], u[1], u[2], u[3], w[0], w[1], w[2], w[3]
                    is_last = i + 4 >= widths[depth]
                    if not (is_last or u0 or u1 or u2 or u3 or w0 or w1 or w2 or w3):
                        continue  # Most weights of an average of scorers are zero.
                    least = floor if is_last else np.float32(-np.inf)
                    for j in range(length):
                        a, b, c, d = (
                            inputs[i, j],
                            inputs[i + 1, j],
                            inputs[i + 2, j],
                            inputs[i + 3, j],
                        )
                        first[j] = max(first[j] + u0 * a + u1 * b + u2 * c + u3 * d, least)
                        second[j] = max(second[j] + w0 * a + w1 * b + w2 * c + w3 * d, least)
        source, row = values[len(weights) % 2, 0], result[start:]
        for j in range(length):
            row[j] = source[j]
    return result
