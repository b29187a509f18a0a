"""A small U-Net with additive skip connections and a pixel shuffle at its end."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from chromaseg.arrays import Floats
from chromaseg.kernels.jit import kernel
from chromaseg.nn.convolution import Filters, add_upsampled, channels_last, convolve, pool
from chromaseg.nn.layers import Layer

LEVELS = 4
STRIDE = 2 ** (LEVELS + 1)  # An image's sides must be multiples of this.


@dataclass(frozen=True, eq=False, repr=False)
class UNet:
    """3×3 convolutions: one at half size, two for each level down, one for each level up, and
    one that gives the four logits of each 2×2 block. Weights are (outputs, inputs, 3, 3)."""

    layers: tuple[Layer, ...]

    def logits(self, planes: Floats) -> Floats:
        """(2H, 2W) logits, from (8, H, W) input planes."""
        layers = iter(_filters(self))
        current = convolve(channels_last(planes), next(layers))
        skips = []
        for _ in range(LEVELS):
            skips.append(current)
            current = convolve(convolve(pool(current), next(layers)), next(layers))
        for skip in reversed(skips):
            current = add_upsampled(skip, convolve(current, next(layers), floor=-np.inf))
        return pixel_shuffle(convolve(current, next(layers), floor=-np.inf))


@lru_cache(maxsize=8)  # Not an attribute, so that a pickled network stays small.
def _filters(network: UNet) -> list[Filters]:
    return [Filters.of(layer) for layer in network.layers]


@kernel
def pixel_shuffle(corners: Floats) -> Floats:
    """A plane of twice the size, from the first four channels."""
    height, width, _ = corners.shape
    plane = np.empty((2 * height, 2 * width), np.float32)
    for y in range(2 * height):
        for x in range(width):
            for k in range(2):
                plane[y, 2 * x + k] = corners[y >> 1, x, 2 * (y & 1) + k]
    return plane
