"""The small perceptron that turns features into a logit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Floats
from chromaseg.jit import kernel

_BLOCK = 256


class Layer(NamedTuple):
    weights: Floats  # (outputs, inputs, ...)
    biases: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Scorer:
    """Dense layers with a ReLU between them. The last has one output."""

    layers: tuple[Layer, ...]

    def logits(self, features: Floats) -> Floats:
        """The logit at each position of the (features, ...) array."""
        values = features.reshape(len(features), -1)
        for layer in self.layers:
            values = _dense(values, *layer, np.float32(-np.inf if layer is self.layers[-1] else 0))
        return values.reshape(features.shape[1:])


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
def _dense(values: Floats, weights: Floats, biases: Floats, floor: np.float32) -> Floats:
    """A matrix product would do, but BLAS starts threads that fight those of a batch."""
    inputs, count = values.shape
    result = np.empty((len(weights), count), np.float32)
    last = inputs - 1
    for start in range(0, count, _BLOCK):
        length = min(_BLOCK, count - start)
        for o in range(len(weights)):
            sums, w = result[o, start:], weights[o]
            for j in range(length):
                sums[j] = biases[o]
            for i in range(
                0, inputs, 4
            ):  # Four inputs at a time; those past the end weigh nothing.
                i1, i2, i3 = min(i + 1, last), min(i + 2, last), min(i + 3, last)
                w0, w1 = w[i], w[i1] * np.float32(i1 > i)
                w2, w3 = w[i2] * np.float32(i2 > i1), w[i3] * np.float32(i3 > i2)
                v0, v1 = values[i, start:], values[i1, start:]
                v2, v3 = values[i2, start:], values[i3, start:]
                for j in range(length):
                    sums[j] += w0 * v0[j] + w1 * v1[j] + w2 * v2[j] + w3 * v3[j]
            for j in range(length):
                sums[j] = max(sums[j], floor)
    return result
