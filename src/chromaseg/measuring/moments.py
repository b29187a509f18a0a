"""The raw moments of a mask: its area, and its sums of position and color."""

from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Bools, Bytes, Doubles, Floats, Ints
from chromaseg.kernels.jit import kernel

_RUN = 512  # Pixels that are summed in 32 bits, or skipped together if none is marked.


class MaskSums(NamedTuple):
    pixels: int
    x: int
    y: int
    red: int
    green: int
    blue: int


def sum_mask(rgb: Bytes, mask: Bools) -> MaskSums:
    return MaskSums(*_sum_mask(rgb.reshape(len(rgb), -1), mask.view(np.uint8)))


@kernel
def _sum_mask(rows: Bytes, mask: Bytes) -> tuple[int, int, int, int, int, int]:
    count = xs = ys = red = green = blue = 0
    for y in range(mask.shape[0]):
        for start in range(0, mask.shape[1], _RUN):
            row, inside = rows[y, 3 * start :], mask[y, start : start + _RUN]
            n = dx = r = g = b = np.uint32(0)
            for x in range(len(inside)):
                n = np.uint32(n + inside[x])
            for x in range(len(inside) if n else 0):
                keep = np.uint32(inside[x])
                dx, r = np.uint32(dx + keep * np.uint32(x)), np.uint32(r + keep * row[3 * x])
                g, b = np.uint32(g + keep * row[3 * x + 1]), np.uint32(b + keep * row[3 * x + 2])
            count, xs, ys = count + int(n), xs + int(dx) + int(n) * start, ys + int(n) * y
            red, green, blue = red + int(r), green + int(g), blue + int(b)
    return count, xs, ys, red, green, blue


@kernel
def sum_objects(instances: Ints, count: int, rgb: Bytes, probability: Floats) -> Doubles:
    """(count, 4) each object's sums of red, green, blue and probability."""
    sums = np.zeros((count, 4))
    for y in range(instances.shape[0]):
        for x in range(instances.shape[1]):
            if instances[y, x]:
                for c in range(3):
                    sums[instances[y, x] - 1, c] += rgb[y, x, c]
                sums[instances[y, x] - 1, 3] += probability[y, x]
    return sums
