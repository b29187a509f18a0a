"""A multilayer perceptron (MLP), stored as a sparse matrix."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Floats, Indices
from chromaseg.kernels.jit import kernel
from chromaseg.kernels.simd import LANES, SUMS, add_to, aligned, larger, load, start_sums, store
from chromaseg.nn.layers import Layer

_BLOCK = SUMS * LANES


class _Units(NamedTuple):
    """The units of all layers in turn. Each sums its weights times features or earlier units."""

    starts: Indices  # Of each unit's terms.
    sources: Indices
    weights: Floats
    biases: Floats


@dataclass(frozen=True, eq=False, repr=False)
class MLP:
    """Dense layers with a ReLU between them. The last has one output."""

    layers: tuple[Layer, ...]

    def logits(self, features: Floats) -> Floats:
        """The logit at each position of the (features, ...) array."""
        columns = np.ascontiguousarray(features).reshape(len(features), -1)
        values = aligned(len(features) + len(self._units.biases), _BLOCK)
        return _forward(columns, *self._units, values).reshape(features.shape[1:])

    @cached_property
    def _units(self) -> _Units:
        sources, weights, first = [], [], 0
        for layer in self.layers:
            for row in layer.weights:  # An ensemble is block-diagonal, and so mostly zeros.
                sources.append(first + np.flatnonzero(row))
                weights.append(row[row != 0])
            first += layer.weights.shape[1]
        return _Units(
            np.cumsum([0, *map(len, sources)]).astype(np.uint32),
            np.concatenate(sources).astype(np.uint32),
            np.concatenate(weights).astype(np.float32),
            np.concatenate([layer.biases for layer in self.layers]).astype(np.float32),
        )


@kernel
def _forward(
    features: Floats, starts: Indices, sources: Indices, weights: Floats, biases: Floats,
    values: Floats,
) -> Floats:  # fmt: skip
    """Takes a block of positions through all units while it is in the cache.

    Matrix products would do, but BLAS starts threads that compete with those of a batch.
    """
    inputs, count = features.shape
    result = np.empty(count + _BLOCK, np.float32)
    for start in range(0, count, _BLOCK):
        for i in range(inputs):
            if start + _BLOCK <= count:
                for j in range(0, _BLOCK, LANES):
                    store(values, (i, j), load(features, (i, start + j)))
            else:
                for j in range(_BLOCK):
                    values[i, j] = features[i, min(start + j, count - 1)]
        for unit in range(len(biases)):
            totals = start_sums(biases[unit])
            for k in range(starts[unit], starts[unit + 1]):
                for j in range(SUMS):
                    totals = add_to(totals, j, weights[k] * load(values, (sources[k], j * LANES)))
            for j, total in enumerate(totals):
                if unit + 1 < len(biases):
                    store(values, (inputs + unit, j * LANES), larger(total, 0))
                else:
                    store(result, (start + j * LANES,), total)
    return result[:count]
