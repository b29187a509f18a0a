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
from chromaseg.resampling import as_planes
from chromaseg.vectors import LANES, Vector, any_positive, load, repeat, store

_NOISE = np.float32(9 * 30)  # Color variance, summed over a window, that explains nothing.
_FLAT = np.float32(0.08)  # A window whose probability varies less holds no boundary.
_SURE = np.float32(0.008)  # Nearer to 0 or 1 than this is beyond every threshold, and is rounded.
_BAND_PIXELS = 1 << 17


@dataclass(frozen=True, eq=False, repr=False)
class Boundary:
    """For each working pixel, the four coefficients of `offset + slope · color`."""

    coefficients: Floats  # (height, 4, width + LANES)

    @classmethod
    def fit(cls, rgb: Bytes, probability: Floats) -> "Boundary":
        height, width = probability.shape
        planes = np.empty((4, height + 2, width + 1 + LANES), np.float32)
        inner = planes[:, 1:-1, 1:-LANES]
        inner[:3], inner[3] = as_planes(rgb), probability
        planes[:, 1:-1, :1], planes[:, 1:-1, -LANES:] = inner[..., :1], inner[..., -1:]
        planes[:, 0], planes[:, -1] = planes[:, 1], planes[:, -2]
        return cls(_regress(planes, _NOISE))

    def bands(
        self, rgb: Bytes, window: Box, exact: tuple[float, float] = (0, 1)
    ) -> Iterator[tuple[tuple[slice, slice], Floats]]:
        """The window's full-size probability, in bands to save memory, with the place of each.

        A value below or above the `exact` range may be any other on that side, which is quicker.
        """
        height, width = window.shape
        rows, step = rgb.reshape(len(rgb), -1), max(_BAND_PIXELS // width, 1)
        for top in range(0, height, step):
            band = frozen(rows[window.y0 + top : min(window.y0 + top + step, window.y1)])
            values = _apply(
                self.coefficients, band, top, window.x0, height, width, *map(np.float32, exact)
            )
            yield (slice(window.y0 + top, window.y0 + top + len(band)), window.slices[1]), values


@kernel
def _regress(planes: Floats, noise: np.float32) -> Floats:
    """Ridge regression of probability on color over each 3×3 window of the padded planes."""
    height, width = planes.shape[1] - 2, planes.shape[2] - 1 - LANES
    result = np.empty((height, 4, width + LANES), np.float32)
    for y in range(height):
        for x in range(0, width, LANES):
            red, green, blue, value = _pixel(planes, y + 1, x + 1)
            variation = repeat(0)
            for k in range(9):
                step = load(planes, (3, y + k // 3, x + k % 3)) - value
                variation = variation + step * step
            varies = variation > _FLAT * _FLAT
            r = g = b = repeat(0)
            if any_positive(varies):
                r, g, b = _slopes(planes, y, x, noise)
                r, g, b = r * varies, g * varies, b * varies
            value = value * (value > _SURE)
            value = value + (1 - value) * (value > 1 - _SURE)
            # The line passes through the pixel's own color and probability.
            line = r, g, b, value - r * red - g * green - b * blue
            for c in range(4):
                store(result, (y, c, x), line[c])
    return result


@kernel
def _slopes(planes: Floats, y: int, x: int, noise: np.float32) -> tuple[Vector, Vector, Vector]:
    red, green, blue, value = _pixel(planes, y + 1, x + 1)
    rr = gg = bb = repeat(noise)
    rg = rb = gb = pr = pg = pb = repeat(0)
    for k in range(9):
        r, g, b, p = _pixel(planes, y + k // 3, x + k % 3)
        r, g, b, p = r - red, g - green, b - blue, p - value
        rr, rg, rb, gg, gb, bb = (
            rr + r * r,
            rg + r * g,
            rb + r * b,
            gg + g * g,
            gb + g * b,
            bb + b * b,
        )
        pr, pg, pb = pr + p * r, pg + p * g, pb + p * b
    # Gaussian elimination: first of red, and then of green.
    gg, gb, pg = gg - rg / rr * rg, gb - rg / rr * rb, pg - rg / rr * pr
    b = (pb - rb / rr * pr - gb / gg * pg) / (bb - rb / rr * rb - gb / gg * gb)
    g = (pg - gb * b) / gg
    return (pr - rg * g - rb * b) / rr, g, b


@kernel
def _pixel(planes: Floats, y: int, x: int) -> tuple[Vector, Vector, Vector, Vector]:
    return (
        load(planes, (0, y, x)),
        load(planes, (1, y, x)),
        load(planes, (2, y, x)),
        load(planes, (3, y, x)),
    )


@kernel
def _apply(
    coefficients: Floats, rows: Bytes, top: int, left: int, full_height: int, full_width: int,
    low: np.float32, high: np.float32,
) -> Floats:  # fmt: skip
    height, width = len(coefficients), coefficients.shape[2] - LANES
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
            before, after = line[3, i], line[3, i + 1]
            is_outside = (max(before, after) <= low) | (min(before, after) >= high)
            is_even[i] = (line[0, i] == 0) & (line[0, i + 1] == 0) & is_outside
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
                    value = before + fractions[x] * (after - before)
                    out[x] = min(max(value, np.float32(0)), np.float32(1))
            i += 1
    return result
