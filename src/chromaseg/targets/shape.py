"""The shape prior: a small U-Net that says where the target is likely, from form and context.

The color tree cannot tell a face from a wooden door of the same color. This can, but roughly.
"""

from dataclasses import dataclass

import numpy as np

from chromaseg.arrays import Bytes, Floats
from chromaseg.jit import kernel
from chromaseg.targets.light import Light
from chromaseg.targets.planes import halve
from chromaseg.targets.scorer import Layer

LEVELS = 4
MULTIPLE = 2 ** (LEVELS + 1)  # An image's sides must be multiples of this.
INPUTS = 8
_VECTOR = 16  # Floats in the widest vector. Loops are padded to it, which spares them a slow tail.


@dataclass(frozen=True, eq=False, repr=False)
class ShapePrior:
    """3×3 convolutions: one at half size, two for each level down, one for each level up, and
    one that gives the four logits of each 2×2 block. Weights are (outputs, inputs, 3, 3)."""

    layers: tuple[Layer, ...]

    def logits(self, planes: Floats) -> Floats:
        """The logit of each pixel, at twice the size of the input planes."""
        layers = iter(self.layers)
        planes = convolve(planes, next(layers))
        skips = []
        for _ in range(LEVELS):
            skips.append(planes)
            planes = convolve(convolve(halve(planes), next(layers)), next(layers))
        for skip in reversed(skips):
            planes = _add_enlarged(skip, convolve(planes, next(layers), floor=-np.inf))
        corners = convolve(planes, next(layers), floor=-np.inf)
        logits = np.empty(2 * np.array(corners.shape[1:]), np.float32)
        logits[::2, ::2], logits[::2, 1::2], logits[1::2, ::2], logits[1::2, 1::2] = corners
        return logits


def input_planes(rgb: Bytes, light: Light) -> Floats:
    """At half size: the four brightnesses of a block, its chroma, and its chroma in white light."""
    return _input_planes(rgb, light.log_table(), light.cast().astype(np.float32))


def convolve(planes: Floats, layer: Layer, floor: float = 0) -> Floats:
    """A zero-padded 3×3 convolution to a multiple of four planes, with a ReLU at `floor`."""
    weights = layer.weights.reshape(*layer.weights.shape[:2], 9)
    return _convolve(planes, weights, layer.biases, np.float32(floor))


@kernel
def _input_planes(rgb: Bytes, log: Floats, cast: Floats) -> Floats:
    height, width = rgb.shape[0] // 2, rgb.shape[1] // 2
    planes = np.empty((INPUTS, height, width), np.float32)
    for y in range(height):
        for x in range(width):
            red = blue = np.float32(0)
            for corner in range(4):
                pixel = rgb[2 * y + corner // 2, 2 * x + corner % 2]
                r, g, b = log[pixel[0]], log[pixel[1]], log[pixel[2]]
                planes[corner, y, x] = (r + g + b) * np.float32(1 / 3) + np.float32(0.7)
                red += r - g
                blue += b - g
            planes[4, y, x], planes[6, y, x] = red, red - 4 * cast[0]
            planes[5, y, x], planes[7, y, x] = blue, blue - 4 * cast[1]
    return planes


@kernel
def _convolve(planes: Floats, weights: Floats, biases: Floats, floor: np.float32) -> Floats:
    """Works on strips of rows that fit the cache, each flattened so that one loop covers it."""
    inputs, height, width = planes.shape
    result = np.empty((len(weights), height, width), np.float32)
    stride = width + 1  # One blank column pads the row before it and the row after it.
    rows = min(max(1024 // stride, 4), height)
    length = -(-rows * stride // _VECTOR) * _VECTOR
    strip = np.zeros((inputs, length + 2 * stride + 2), np.float32)
    sums = np.empty((4, length), np.float32)
    for top in range(0, height, rows):
        count = min(rows, height - top)
        for i in range(inputs):
            for y in range(top - 1, top + count + 1):
                source, row = (
                    planes[i, min(max(y, 0), height - 1)],
                    strip[i, (y - top + 1) * stride + 1 :],
                )
                inside = np.float32(0 <= y < height)
                for x in range(width):
                    row[x] = inside * source[x]
        used = -(-count * stride // _VECTOR) * _VECTOR
        for o in range(0, len(weights), 4):
            for k in range(4):
                for p in range(used):
                    sums[k, p] = biases[o + k]
            for i in range(inputs):
                upper, middle, lower = strip[i], strip[i, stride:], strip[i, 2 * stride :]
                w0, w1 = _nine(weights, o, i), _nine(weights, o + 1, i)
                w2, w3 = _nine(weights, o + 2, i), _nine(weights, o + 3, i)
                for p in range(used):
                    window = (
                        upper[p], upper[p + 1], upper[p + 2],
                        middle[p], middle[p + 1], middle[p + 2],
                        lower[p], lower[p + 1], lower[p + 2],
                    )  # fmt: skip
                    sums[0, p], sums[1, p] = (
                        _dot(sums[0, p], w0, window),
                        _dot(sums[1, p], w1, window),
                    )
                    sums[2, p], sums[3, p] = (
                        _dot(sums[2, p], w2, window),
                        _dot(sums[3, p], w3, window),
                    )
            for k in range(4):
                for y in range(count):
                    row = sums[k, y * stride :]
                    for x in range(width):
                        result[o + k, top + y, x] = max(row[x], floor)
    return result


@kernel
def _nine(weights: Floats, o: int, i: int) -> tuple[float, ...]:
    """A filter as a tuple, which stays in registers."""
    w = weights[o, i]
    return w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8]


@kernel
def _dot(total: float, w: tuple[float, ...], v: tuple[float, ...]) -> float:
    total = total + w[0] * v[0] + w[1] * v[1] + w[2] * v[2] + w[3] * v[3] + w[4] * v[4]
    return total + w[5] * v[5] + w[6] * v[6] + w[7] * v[7] + w[8] * v[8]


@kernel
def _add_enlarged(planes: Floats, coarse: Floats) -> Floats:
    """Add each coarse value to its 2×2 block, and apply a ReLU, in place."""
    for c in range(len(planes)):
        for y in range(planes.shape[1]):
            row, values = planes[c, y], coarse[c, y // 2]
            for x in range(len(values)):
                row[2 * x] = max(row[2 * x] + values[x], np.float32(0))
                row[2 * x + 1] = max(row[2 * x + 1] + values[x], np.float32(0))
    return planes
