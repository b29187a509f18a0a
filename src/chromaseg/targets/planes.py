"""Filters on stacks of float32 planes, shaped (count, height, width)."""

import numpy as np
from PIL import Image

from chromaseg.arrays import Floats, Ints
from chromaseg.jit import kernel


def sigmoid(logits: Floats) -> Floats:
    result: Floats = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return result


def stretch(plane: Floats, shape: tuple[int, ...]) -> Floats:
    """One plane at any other size, interpolated linearly."""
    return np.array(Image.fromarray(plane).resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def blur(planes: Floats, reach: int) -> Floats:
    """The mean over a square that reaches that far from each pixel; borders repeat."""
    return _blur_and_turn(_blur_and_turn(planes, reach), reach)


@kernel
def _blur_and_turn(planes: Floats, reach: int) -> Floats:
    """A running sum down the columns vectorizes, so each pass does that and transposes."""
    count, height, width = planes.shape
    result = np.empty((count, width, height), np.float32)
    sums = np.empty((height + 1, width), np.float32)
    scale = np.float32(1 / (2 * reach + 1))
    for c in range(count):
        for x in range(width):
            sums[0, x] = 0
        for y in range(-reach - 1, reach):
            for x in range(width):
                sums[0, x] += scale * planes[c, min(max(y, 0), height - 1), x]
        for y in range(height):
            entering, leaving = (
                planes[c, min(y + reach, height - 1)],
                planes[c, max(y - reach - 1, 0)],
            )
            for x in range(width):
                sums[y + 1, x] = sums[y, x] + scale * (entering[x] - leaving[x])
        for x in range(width):
            for y in range(height):
                result[c, x, y] = sums[y + 1, x]
    return result


@kernel
def halve(planes: Floats) -> Floats:
    """The mean of each 2×2 block."""
    count, height, width = planes.shape[0], planes.shape[1] // 2, planes.shape[2] // 2
    result = np.empty((count, height, width), np.float32)
    for c in range(count):
        for y in range(height):
            upper, lower = planes[c, 2 * y], planes[c, 2 * y + 1]
            for x in range(width):
                total = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
                result[c, y, x] = np.float32(0.25) * total
    return result


@kernel
def double(planes: Floats) -> Floats:
    """Twice the size, interpolated linearly."""
    count, height, width = planes.shape
    result = np.empty((count, 2 * height, 2 * width), np.float32)
    row = np.empty(width + 2, np.float32)
    near, far = np.float32(0.75), np.float32(0.25)
    for c in range(count):
        for y in range(2 * height):
            own, other = (
                planes[c, y // 2],
                planes[c, min(max(y // 2 + 2 * (y % 2) - 1, 0), height - 1)],
            )
            for x in range(width):
                row[x + 1] = near * own[x] + far * other[x]
            row[0], row[width + 1] = row[1], row[width]
            for x in range(width):
                result[c, y, 2 * x] = near * row[x + 1] + far * row[x]
                result[c, y, 2 * x + 1] = near * row[x + 1] + far * row[x + 2]
    return result


@kernel
def sum_by(labels: Ints, values: Floats, count: int) -> Floats:
    """Sums of the (rows, n) `values` for each of `count` labels; negative labels are left out."""
    sums = np.zeros((count, len(values)), np.float32)
    for j in range(len(labels)):
        if labels[j] >= 0:
            own = sums[labels[j]]
            for row in range(len(values)):
                own[row] += values[row, j]
    return sums.T.copy()
