"""Kernels for drawing scenes. With Pillow and NumPy alone, drawing is slower than fitting."""

import numpy as np

from chromaseg.arrays import Bytes, Doubles, Floats
from chromaseg.kernels.jit import kernel


@kernel
def warp(bands: Bytes, affine: Doubles, size: int) -> tuple[Floats, Floats, Floats]:
    """A bilinear affine warp of the RGB, cover and labelled share of a level of a `Photo`.

    `affine` takes a pixel's (x, y, 1) to its place in the level. Beyond the level, all are zero.
    """
    height, width, _ = bands.shape
    rgb, shares = np.zeros((size, size, 3), np.float32), np.zeros((2, size, size), np.float32)
    for y in range(size):
        for x in range(size):
            u = affine[0, 0] * (x + 0.5) + affine[0, 1] * (y + 0.5) + affine[0, 2]
            v = affine[1, 0] * (x + 0.5) + affine[1, 1] * (y + 0.5) + affine[1, 2]
            if 0 <= u < width and 0 <= v < height:
                u, v = min(max(u - 0.5, 0), width - 1.001), min(max(v - 0.5, 0), height - 1.001)
                left, top = np.uint32(u), np.uint32(v)
                right, bottom = np.uint32(left + 1), np.uint32(top + 1)
                across, down = np.float32(u - left), np.float32(v - top)
                for c in range(5):
                    upper, lower = (
                        np.float32(bands[top, left, c]),
                        np.float32(bands[bottom, left, c]),
                    )
                    upper += across * (np.float32(bands[top, right, c]) - upper)
                    lower += across * (np.float32(bands[bottom, right, c]) - lower)
                    value = upper + down * (lower - upper)
                    if c < 3:
                        rgb[y, x, c] = value
                    else:
                        shares[c - 3, y, x] = value / np.float32(255)
    return rgb, shares[0], shares[1]


def recolor(rgb: Floats, matrix: Doubles, where: Floats, offset: Doubles | float = 0) -> None:
    """Move each color toward `color @ matrix + offset`, as far as `where` says, in place."""
    affine = np.empty((4, 3), np.float32)
    affine[:3], affine[3] = matrix, offset
    _recolor(rgb.reshape(-1), affine, where.reshape(-1))


@kernel
def _recolor(values: Floats, affine: Floats, where: Floats) -> None:
    for j in range(len(where)):
        color = values[3 * j], values[3 * j + 1], values[3 * j + 2]
        for c in range(3):
            new = affine[0, c] * color[0] + affine[1, c] * color[1] + affine[2, c] * color[2]
            values[3 * j + c] = color[c] + where[j] * (new + affine[3, c] - color[c])


@kernel
def affinity(rgb: Floats, x: int, y: int, spread: float, reach: float) -> Floats:
    """A bilateral weight: from 1 to 0, how near each pixel is to (x, y) in color and position."""
    result = np.empty(rgb.shape[:2], np.float32)
    red, green, blue = rgb[y, x, 0], rgb[y, x, 1], rgb[y, x, 2]
    in_color, in_place = np.float32(spread**-2), np.float32(reach**-2)
    for v in range(len(result)):
        row = rgb[v].reshape(-1)
        for u in range(result.shape[1]):
            r, g, b = row[3 * u] - red, row[3 * u + 1] - green, row[3 * u + 2] - blue
            # One surface varies more in brightness than in hue.
            distance = g * g + np.float32(8) * ((r - g) * (r - g) + (b - g) * (b - g))
            distance = in_color * distance + in_place * np.float32((u - x) ** 2 + (v - y) ** 2)
            result[v, u] = np.float32(1) / (np.float32(1) + distance * distance * distance)
    return result


@kernel
def blend(under: Floats, over: Floats, alpha: Floats, left: int, top: int) -> None:
    """Alpha-blend two (H, W, bands) images in place. The corner of `over` may lie outside."""
    for y in range(max(-top, 0), min(len(under) - top, len(over))):
        for x in range(max(-left, 0), min(under.shape[1] - left, over.shape[1])):
            if alpha[y, x] > 0:
                for c in range(over.shape[2]):
                    old = under[top + y, left + x, c]
                    under[top + y, left + x, c] = old + alpha[y, x] * (over[y, x, c] - old)
