"""The shape prior: a small U-Net that says where the target is likely, from form and context.

The color tree cannot tell a face from a wooden door of the same color. This can, but roughly.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from chromaseg.arrays import Bytes, Floats
from chromaseg.jit import kernel
from chromaseg.targets.convolution import Filters, add_enlarged, as_map, convolve, pool
from chromaseg.targets.layers import Layer
from chromaseg.targets.light import Light

LEVELS = 4
MULTIPLE = 2 ** (LEVELS + 1)  # An image's sides must be multiples of this.
INPUTS = 8


@dataclass(frozen=True, eq=False, repr=False)
class ShapePrior:
    """3×3 convolutions: one at half size, two for each level down, one for each level up, and
    one that gives the four logits of each 2×2 block. Weights are (outputs, inputs, 3, 3)."""

    layers: tuple[Layer, ...]

    def logits(self, planes: Floats) -> Floats:
        """The logit of each pixel, at twice the size of the input planes."""
        layers = iter(_filters(self))
        current = convolve(as_map(planes), next(layers))
        skips = []
        for _ in range(LEVELS):
            skips.append(current)
            current = convolve(convolve(pool(current), next(layers)), next(layers))
        for skip in reversed(skips):
            current = add_enlarged(skip, convolve(current, next(layers), floor=-np.inf))
        return _unfold(convolve(current, next(layers), floor=-np.inf))


@lru_cache(maxsize=8)  # Not an attribute, so that a pickled prior stays small.
def _filters(prior: ShapePrior) -> list[Filters]:
    return [Filters.of(layer) for layer in prior.layers]


def input_planes(rgb: Bytes, light: Light) -> Floats:
    """At half size: the four brightnesses of a block, its chroma, and its chroma in white light."""
    return _input_planes(rgb, light.log_table(), light.cast().astype(np.float32))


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
def _unfold(corners: Floats) -> Floats:
    """A plane of twice the size, from the first four channels."""
    height, width, _ = corners.shape
    plane = np.empty((2 * height, 2 * width), np.float32)
    for y in range(2 * height):
        for x in range(width):
            for k in range(2):
                plane[y, 2 * x + k] = corners[y >> 1, x, 2 * (y & 1) + k]
    return plane
