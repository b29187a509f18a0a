"""Pointwise and depthwise convolutions, on (height, width, channels) maps.

Zeros fill up each map's last vector of channels. A stride of 2 centers its outputs on the even
inputs, so maps of all strides are aligned at their top left corner.
"""

from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Floats, Indices
from chromaseg.kernels.jit import kernel
from chromaseg.kernels.simd import (
    LANES,
    SUMS,
    Vector,
    add_to,
    aligned,
    larger,
    load,
    smaller,
    start_sums,
    store,
)
from chromaseg.nn.layers import Layer

LINEAR, RELU, HARDSWISH = range(3)
_BAND_PIXELS = 64  # Of a block's output. That much of its expanded map stays in the cache.


def packed(layer: Layer) -> Floats:
    """(vectors of outputs, inputs + 1, LANES): a layer's flattened weights, and then its biases."""
    rows = np.column_stack([layer.weights.reshape(len(layer.biases), -1), layer.biases])
    rows = np.pad(rows, [(0, -len(rows) % LANES), (0, 0)])
    result = aligned(len(rows) // LANES, rows.shape[1], LANES)
    result[:] = rows.reshape(len(result), LANES, -1).transpose(0, 2, 1)
    return result


def pointwise(source: Floats, weights: Floats, activation: int = LINEAR) -> Floats:
    """A 1×1 convolution with `packed` weights, along the last axis of any array."""
    rows = source.reshape(-1, source.shape[-1])
    result = aligned(len(rows), len(weights) * LANES)
    _pointwise(rows, weights, activation, result, np.arange(len(rows), dtype=np.uint32))
    return result.reshape(*source.shape[:-1], -1)


def strided_stem(image: Floats, weights: Floats, activation: int) -> Floats:
    """A 3×3 convolution of stride 2, on a 3-channel image that is already padded by 1.

    Its weights are `packed` from the shape (outputs, 3, 3, channels).
    """
    height, width = ((side - 1) // 2 for side in image.shape[:2])
    result = aligned(height, width, len(weights) * LANES)
    _stem(image.reshape(len(image), -1), weights, activation, result)
    return result


class InvertedResidual(NamedTuple):
    """MobileNetV2's block (Sandler et al., 2018), with batch normalization folded in."""

    expansion: Floats
    depthwise: Floats
    projection: Floats
    size: int
    stride: int
    activations: tuple[int, int]  # After the expansion, and after the depthwise convolution.
    skip: bool

    @classmethod
    def of(
        cls, expansion: Layer | None, depthwise: Layer, projection: Layer,
        *, stride: int, activation: int,
    ) -> "InvertedResidual":  # fmt: skip
        width, size = len(depthwise.biases), depthwise.weights.shape[-1]
        first = expansion or Layer(np.eye(width, dtype=np.float32), np.zeros(width, np.float32))
        activations = (activation if expansion else LINEAR, activation)
        skip = stride == 1 and first.weights.shape[1] == len(projection.biases)
        return cls(
            packed(first), packed(depthwise), packed(projection), size, stride, activations, skip
        )

    def __call__(self, source: Floats) -> Floats:
        height, width = (-(-side // self.stride) for side in source.shape[:2])
        band, channels = max(_BAND_PIXELS // width, 1), len(self.depthwise) * LANES
        rows = 1 << ((band - 1) * self.stride + self.size - 1).bit_length()
        ring = aligned(rows, (width + SUMS) * self.stride + self.size, channels)
        result = aligned(height, width, len(self.projection) * LANES)
        _inverted_residual(source, *self, ring, aligned(band * width, channels), result)
        return result


@kernel
def add_upsampled(fine: Floats, coarse: Floats, top: int, floor: float) -> Floats:
    """Add `coarse` at twice its size, by linear interpolation, with a ReLU at `floor`, in place.

    `fine` may be a band that starts at row `top` of the whole map.
    """
    height, width, _ = coarse.shape
    for y in range(len(fine)):
        upper, lower = (top + y) >> 1, min((top + y + 1) >> 1, height - 1)
        for c in range(0, fine.shape[2], LANES):
            left = 0.5 * (load(coarse, (upper, 0, c)) + load(coarse, (lower, 0, c)))
            for x in range(0, fine.shape[1], 2):
                column = min((x >> 1) + 1, width - 1)
                right = 0.5 * (load(coarse, (upper, column, c)) + load(coarse, (lower, column, c)))
                store(fine, (y, x, c), larger(load(fine, (y, x, c)) + left, floor))
                if x + 1 < fine.shape[1]:
                    total = load(fine, (y, x + 1, c)) + 0.5 * (left + right)
                    store(fine, (y, x + 1, c), larger(total, floor))
                left = right
    return fine


@kernel
def _activate(values: Vector, activation: int) -> Vector:
    if activation == RELU:
        return larger(values, 0)
    if activation == HARDSWISH:
        return values * smaller(larger(values * (1 / 6) + 0.5, 0), 1)
    return values


@kernel
def _pointwise(rows: Floats, weights: Floats, activation: int, out: Floats, to: Indices) -> None:
    """Row i of the result goes to `out[to[i]]`. The last batch repeats its last row."""
    last, inputs = len(to) - 1, weights.shape[1] - 1
    for first in range(0, len(to), SUMS):
        for o in range(len(weights)):
            totals = start_sums(load(weights, (o, inputs, 0)))
            for c in range(inputs):
                w = load(weights, (o, c, 0))
                for t in range(SUMS):  # An unsigned index needs no check for negative ones.
                    value = rows[np.uint64(min(first + t, last)), np.uint64(c)]
                    totals = add_to(totals, t, value * w)
            for t in range(SUMS):
                place = to[np.uint64(min(first + t, last))]
                store(out, (place, o * LANES), _activate(totals[t], activation))


@kernel
def _stem(image: Floats, weights: Floats, activation: int, result: Floats) -> None:
    """Im2col, a row at a time."""
    width = result.shape[1]
    patches, in_order = np.empty((width, 27), np.float32), np.arange(width).astype(np.uint32)
    for y in range(len(result)):
        for i in range(3):
            row = image[2 * y + i]
            for x in range(width):
                for j in range(9):
                    patches[x, 9 * i + j] = row[np.uint64(6 * x + j)]
        _pointwise(patches, weights, activation, result[y], in_order)


@kernel
def _inverted_residual(
    source: Floats, expansion: Floats, depthwise: Floats, projection: Floats,
    size: int, stride: int, activations: tuple[int, int], skip: bool,
    ring: Floats, filtered: Floats, result: Floats,
) -> None:  # fmt: skip
    """Fuses the three layers. Expanded rows pass through a zero-padded ring buffer."""
    height, width, _ = source.shape
    across, pad = result.shape[1], size // 2
    inputs, outputs = source.reshape(height * width, -1), result.reshape(-1, result.shape[2])
    ring[:, :pad] = 0
    ring[:, pad + width :] = 0
    in_ring = np.empty(len(ring) * width, np.uint32)
    in_order = np.arange(len(filtered)).astype(np.uint32)
    band, done = len(filtered) // across, 0
    for top in range(0, len(result), band):
        bottom = min(top + band, len(result))
        needed = min((bottom - 1) * stride + pad + 1, height)
        for y in range(needed - done):
            start = ((done + y) & (len(ring) - 1)) * ring.shape[1] + pad
            for x in range(width):
                in_ring[np.uint64(y * width + x)] = start + x
        new, cells = in_ring[: (needed - done) * width], ring.reshape(-1, ring.shape[2])
        _pointwise(inputs[done * width :], expansion, activations[0], cells, new)
        done = needed
        for y in range(top, bottom):
            row = filtered[(y - top) * across : (y - top + 1) * across]
            _depthwise(ring, depthwise, size, stride, y * stride, height, activations[1], row)
        new = in_order[: (bottom - top) * across]
        _pointwise(filtered, projection, LINEAR, outputs[top * across :], new)
        if skip:
            for i in range(top * across, bottom * across):
                for c in range(0, outputs.shape[1], LANES):
                    store(outputs, (i, c), load(outputs, (i, c)) + load(inputs, (i, c)))


@kernel
def _depthwise(
    ring: Floats, weights: Floats, size: int, stride: int, y: int, height: int, activation: int,
    out: Floats,
) -> None:  # fmt: skip
    """The row of outputs that is centered on input row `y`."""
    pad = size // 2
    for o in range(len(weights)):
        for first in range(0, len(out), SUMS):
            totals = start_sums(load(weights, (o, size * size, 0)))
            for i in range(max(0, pad - y), min(size, height + pad - y)):
                row = (y + i - pad) & (len(ring) - 1)
                for j in range(size):
                    w = load(weights, (o, i * size + j, 0))
                    for t in range(SUMS):
                        values = load(ring, (row, (first + t) * stride + j, o * LANES))
                        totals = add_to(totals, t, values * w)
            for t in range(SUMS):
                if first + t < len(out):
                    store(out, (first + t, o * LANES), _activate(totals[t], activation))
