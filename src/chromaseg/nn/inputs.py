"""The input planes that every convolutional network takes."""

import numpy as np

from chromaseg.arrays import Bytes, Floats
from chromaseg.imaging.illuminant import Illuminant, estimate_illuminant
from chromaseg.kernels.jit import kernel

INPUTS = 8


def input_planes(rgb: Bytes, illuminant: Illuminant | None = None) -> Floats:
    """(8, H/2, W/2): each 2×2 block's four log brightnesses (space to depth), its log-chroma,
    and its log-chroma relative to the illuminant, which is estimated unless given."""
    illuminant = illuminant or estimate_illuminant(rgb)
    return _input_planes(rgb, illuminant.log_table(), illuminant.cast().astype(np.float32))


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
