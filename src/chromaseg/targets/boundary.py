"""Carries a working-size probability to full size, where boundary pixels decide by their color.

A working pixel on a boundary mixes two colors, and its probability mixes 0 and 1 alike. So around
it, probability is a linear function of color, which then applies to the full-size pixels. That
also restores a stroke or a leaf that is thinner than a working pixel.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chromaseg.arrays import Bytes, Floats, frozen
from chromaseg.geometry import Box
from chromaseg.jit import kernel

_NOISE = np.float32(9 * 30)  # Color variance, summed over a window, that explains nothing.
_FLAT = np.float32(0.08)  # A window whose probability varies less holds no boundary.
_SURE = np.float32(0.008)  # Nearer to 0 or 1 than this is beyond every threshold, and is rounded.
_BAND_PIXELS = 1 << 17


@dataclass(frozen=True, eq=False, repr=False)
class Boundary:
    """For each working pixel, the four coefficients of `offset + slope · color`."""

    coefficients: Floats  # (height, 4, width)

    @classmethod
    def fit(cls, rgb: Bytes, probability: Floats) -> "Boundary":
        height, width = probability.shape
        planes = np.empty((4, height + 2, width + 2), np.float32)
        planes[:3, 1:-1, 1:-1], planes[3, 1:-1, 1:-1] = rgb.transpose(2, 0, 1), probability
        planes[:, 0], planes[:, -1] = planes[:, 1], planes[:, -2]
        planes[:, :, 0], planes[:, :, -1] = planes[:, :, 1], planes[:, :, -2]
        return cls(_regress(planes, _NOISE))

    def bands(self, rgb: Bytes, window: Box) -> Iterator[tuple[tuple[slice, slice], Floats]]:
        """The window's full-size probability, in bands to save memory, with the place of each."""
        height, width = window.shape
        rows, step = rgb.reshape(len(rgb), -1), max(_BAND_PIXELS // width, 1)
        for top in range(0, height, step):
            band = frozen(rows[window.y0 + top : min(window.y0 + top + step, window.y1)])
            values = _apply(self.coefficients, band, top, window.x0, height, width)
            yield (slice(window.y0 + top, window.y0 + top + len(band)), window.slices[1]), values


@kernel
def _regress(planes: Floats, noise: np.float32) -> Floats:
    """Ridge regression of probability on color over each 3×3 window of the padded planes."""
    height, width = planes.shape[1] - 2, planes.shape[2] - 2
    result = np.empty((height, 4, width), np.float32)
    steps = np.empty((4, 9, width), np.float32)
    sums = np.zeros((4, 4, width), np.float32)
    for y in range(height):
        low = high = planes[3, y, 0]
        for row in planes[3, y : y + 3]:
            for x in range(width + 2):
                low, high = min(low, row[x]), max(high, row[x])
        for c in range(4 if high - low > _FLAT / 3 else 0):  # Most rows hold no boundary.
            center = planes[c, y + 1, 1:]
            for k in range(9):
                neighbor = planes[c, y + k // 3, k % 3 :]
                for x in range(width):
                    steps[c, k, x] = neighbor[x] - center[x]
            for d in range(c + 1):
                for x in range(width):
                    total = np.float32(0)
                    for k in range(9):
                        total += steps[c, k, x] * steps[d, k, x]
                    sums[c, d, x] = total
        out = result[y]
        for x in range(width):  # Gaussian elimination.
            v0 = sums[0, 0, x] + noise
            l10, l20 = sums[1, 0, x] / v0, sums[2, 0, x] / v0
            v1 = sums[1, 1, x] + noise - l10 * sums[1, 0, x]
            l21 = (sums[2, 1, x] - l20 * sums[1, 0, x]) / v1
            v2 = sums[2, 2, x] + noise - l20 * sums[2, 0, x] - l21 * l21 * v1
            varies = np.float32((sums[3, 3, x] > _FLAT * _FLAT) & (high - low > _FLAT / 3))
            z0 = sums[3, 0, x]
            z1 = sums[3, 1, x] - l10 * z0
            blue = varies * (sums[3, 2, x] - l20 * z0 - l21 * z1) / v2
            green = varies * z1 / v1 - l21 * blue
            out[0, x], out[1, x], out[2, x] = (
                varies * z0 / v0 - l10 * green - l20 * blue,
                green,
                blue,
            )
        own = planes[:, y + 1, 1:]
        for x in range(width):  # The line passes through the pixel's own color and probability.
            value = np.float32(0) if own[3, x] < _SURE else own[3, x]
            value = np.float32(1) if value > 1 - _SURE else value
            out[3, x] = (
                value - out[0, x] * own[0, x] - out[1, x] * own[1, x] - out[2, x] * own[2, x]
            )
    return result


@kernel
def _apply(
    coefficients: Floats, rows: Bytes, top: int, left: int, full_height: int, full_width: int
) -> Floats:
    height, _, width = coefficients.shape
    result = np.empty((len(rows), full_width), np.float32)
    # The pixels from starts[i] on lie between the centers of working pixels i and i + 1.
    starts, fractions = np.zeros(width + 1, np.uint32), np.empty(full_width, np.float32)
    for x in range(full_width):
        u = min(max((x + 0.5) * width / full_width - 0.5, 0), width - 1)
        starts[int(u) + 1], fractions[x] = x + 1, u - int(u)
    for i in range(width):
        starts[i + 1] = max(starts[i], starts[i + 1])
    line = np.zeros((4, width + 1), np.float32)
    is_even = np.zeros(width + 1, np.uint8)
    for y in range(len(rows)):
        v = min(max((top + y + 0.5) * height / full_height - 0.5, 0), height - 1)
        upper, lower = coefficients[int(v)], coefficients[min(int(v) + 1, height - 1)]
        down = np.float32(v - int(v))
        for c in range(4):
            for i in range(width):
                line[c, i] = upper[c, i] + down * (lower[c, i] - upper[c, i])
        for i in range(width):
            is_even[i] = (line[0, i] == 0) & (line[0, i + 1] == 0) & (line[3, i] == line[3, i + 1])
        row, out, i = rows[y, 3 * left :], result[y], 0
        while i < width:
            first = i
            while is_even[i]:
                i += 1
            even, value = out[starts[first] : starts[i]], line[3, first]
            for x in range(len(even)):
                even[x] = value
            if i < width:
                for x in range(starts[i], starts[i + 1]):
                    before, after = line[3, i], line[3, i + 1]
                    for c in range(3):
                        before += line[c, i] * np.float32(row[3 * x + c])
                        after += line[c, i + 1] * np.float32(row[3 * x + c])
                    out[x] = before + fractions[x] * (after - before)
            i += 1
        for x in range(full_width):
            out[x] = min(max(out[x], np.float32(0)), np.float32(1))
    return result
