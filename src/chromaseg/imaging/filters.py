"""Filters on stacks of float32 planes, shaped (count, height, width)."""

import numpy as np

from chromaseg.arrays import Floats, Ints
from chromaseg.imaging.resizing import centers_in, transpose
from chromaseg.kernels.jit import kernel
from chromaseg.kernels.simd import LANES, aligned, load, repeat, store


def sigmoid(logits: Floats) -> Floats:
    result = logits * np.float32(0.5)
    np.tanh(result, out=result)
    result *= 0.5
    result += 0.5
    return result


def softmax_with_zero(logits: Floats) -> Floats:
    """(count + 1, ...): the softmax over a first logit of 0 and these."""
    result = np.concatenate([np.zeros_like(logits[:1]), logits])
    result -= result.max(axis=0)
    np.exp(result, out=result)
    result /= result.sum(axis=0)
    return result


def box_blur(planes: Floats, radius: int) -> Floats:
    """The mean over a square of that radius; borders repeat."""
    return _blur_and_transpose(_blur_and_transpose(planes, radius), radius)


@kernel
def _blur_and_transpose(planes: Floats, radius: int) -> Floats:
    """A running sum down the columns vectorizes, so each pass does that and transposes."""
    count, height, width = planes.shape
    result = np.empty((count, width, height), np.float32)
    sums = np.empty((height + 1, width), np.float32)
    scale = np.float32(1 / (2 * radius + 1))
    for c in range(count):
        for x in range(width):
            sums[0, x] = 0
        for y in range(-radius - 1, radius):
            for x in range(width):
                sums[0, x] += scale * planes[c, min(max(y, 0), height - 1), x]
        for y in range(height):
            entering, leaving = (
                planes[c, min(y + radius, height - 1)],
                planes[c, max(y - radius - 1, 0)],
            )
            for x in range(width):
                sums[y + 1, x] = sums[y, x] + scale * (entering[x] - leaving[x])
        for x in range(width):
            for y in range(height):
                result[c, x, y] = sums[y + 1, x]
    return result


@kernel
def downsample(planes: Floats) -> Floats:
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
def upsample(planes: Floats) -> Floats:
    """Twice the size, by bilinear interpolation."""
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


def region_means(features: Floats, regions: Ints, sizes: Floats) -> Floats:
    """(channels, regions), from a map that is interpolated linearly to the regions' size."""
    means = aligned(len(sizes), features.shape[2])
    line = aligned(features.shape[1] + 1, features.shape[2])
    ys, xs = map(centers_in, features.shape, regions.shape)
    _region_means(features, ys, xs, regions, sizes, line, means)
    result: Floats = transpose(means)
    return result


@kernel
def _region_means(
    features: Floats, ys: Floats, xs: Floats,
    regions: Ints, sizes: Floats, line: Floats, means: Floats,
) -> None:  # fmt: skip
    height, width, channels = features.shape
    for region in range(len(means)):
        for c in range(0, channels, LANES):
            store(means, (region, c), repeat(0))
    for y in range(len(ys)):
        row = np.int32(ys[y])
        for c in range(0, channels, LANES):
            for i in range(width + 1):
                upper = load(features, (row, min(i, width - 1), c))
                lower = load(features, (min(row + 1, height - 1), min(i, width - 1), c))
                store(line, (i, c), upper + (ys[y] - row) * (lower - upper))
            for x in range(len(xs)):
                region, column = regions[y, x], np.int32(xs[x])
                if region >= 0:
                    left, right = load(line, (column, c)), load(line, (column + 1, c))
                    value = left + (xs[x] - np.float32(column)) * (right - left)
                    store(means, (region, c), load(means, (region, c)) + value)
    for region in range(len(means)):
        for c in range(0, channels, LANES):
            store(means, (region, c), load(means, (region, c)) / sizes[region])
