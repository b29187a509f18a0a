"""Filters on stacks of float32 planes, shaped (count, height, width)."""

import numpy as np

from chromaseg.arrays import Floats, Ints
from chromaseg.jit import kernel
from chromaseg.vectors import LANES, load, store


def sigmoid(logits: Floats) -> Floats:
    result: Floats = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return result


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
def region_means(features: Floats, regions: Ints, sizes: Floats) -> Floats:
    """(channels, regions), from a map that is interpolated linearly to the regions' size."""
    rows, columns, channels = features.shape
    height, width = regions.shape
    sums = np.zeros((len(sizes), channels), np.float32)
    line = np.empty((columns + 1, channels), np.float32)
    across = np.empty(width, np.float32)
    for x in range(width):
        across[x] = min(max((x + 0.5) * columns / width - 0.5, 0), columns - 1)
    for y in range(height):
        v = min(max((y + 0.5) * rows / height - 0.5, 0), rows - 1)
        for c in range(0, channels, LANES):
            for i in range(columns + 1):
                upper = load(features, (int(v), min(i, columns - 1), c))
                lower = load(features, (min(int(v) + 1, rows - 1), min(i, columns - 1), c))
                store(line, (i, c), upper + (v - int(v)) * (lower - upper))
            for x in range(width):
                region, cell = regions[y, x], np.int32(across[x])
                if region >= 0:
                    left, right = load(line, (cell, c)), load(line, (cell + 1, c))
                    value = left + (across[x] - np.float32(cell)) * (right - left)
                    store(sums, (region, c), load(sums, (region, c)) + value)
    means = np.empty((channels, len(sizes)), np.float32)
    for start in range(0, len(sizes), 64):  # A block stays in the cache while it is transposed.
        for c in range(channels):
            for j in range(np.uint32(start), np.uint32(min(start + 64, len(sizes)))):
                means[c, j] = sums[j, c] / sizes[j]
    return means
