"""Guided upsampling of a probability, as in the fast guided filter (He and Sun, 2015).

A working pixel on a boundary mixes two colors, and its probability mixes 0 and 1 alike. So around
it, probability is a linear function of color, which then applies to the full-size pixels. This
also restores a stroke or a leaf that is thinner than a working pixel.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats, Ints, Picture, read_only
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import as_planes, centers_in
from chromaseg.kernels.jit import kernel
from chromaseg.kernels.simd import (
    LANES,
    Vector,
    any_positive,
    larger,
    load,
    load_colors,
    repeat,
    smaller,
    store,
)
from chromaseg.pipeline.color_lookup import defer_to_color
from chromaseg.pipeline.prediction import Prediction

_FLAT = np.float32(0.08)  # A window whose probability varies less holds no boundary.
_SURE = np.float32(0.008)  # Nearer to 0 or 1 than this is beyond every threshold, and is rounded.
_BAND_PIXELS = 1 << 17


@dataclass(frozen=True, eq=False, repr=False)
class GuidedUpsampler:
    """For each working pixel, the four coefficients of `offset + slope · color`."""

    coefficients: Floats  # (height, 4, width + LANES)

    @classmethod
    def fit(cls, rgb: Bytes, probability: Floats, ridge: float) -> "GuidedUpsampler":
        height, width = probability.shape
        planes = np.empty((4, height + 2, width + 1 + LANES), np.float32)
        inner = planes[:, 1:-1, 1:-LANES]
        inner[:3], inner[3] = as_planes(rgb), probability
        planes[:, 1:-1, :1], planes[:, 1:-1, -LANES:] = inner[..., :1], inner[..., -1:]
        planes[:, 0], planes[:, -1] = planes[:, 1], planes[:, -2]
        return cls(_regress(planes, np.float32(ridge)))

    def bands(
        self, rgb: Bytes, window: Box, exact: tuple[float, float] = (0, 1)
    ) -> Iterator[tuple[tuple[slice, slice], Floats]]:
        """The window's full-size probability, in bands to save memory, with the place of each.

        A value below or above the `exact` range may be any other on that side, which is quicker.
        """
        height, width = window.shape
        ys = centers_in(len(self.coefficients), height)
        xs = centers_in(self.coefficients.shape[2] - LANES, width)
        rows, step = rgb[window.slices[0]].reshape(height, -1), max(_BAND_PIXELS // width, 1)
        if width < LANES:  # The kernel takes whole vectors.
            rows = np.pad(rows, [(0, 0), (0, 3 * LANES)])
            xs = np.pad(xs, (0, LANES - width), "edge")
        for top in range(0, height, step):
            band, band_ys = read_only(rows[top : top + step]), ys[top : top + step]
            values = _apply(
                self.coefficients, band_ys, xs, band, window.x0, *map(np.float32, exact)
            )
            place = slice(window.y0 + top, window.y0 + top + len(values))
            yield (place, window.slices[1]), values[:, :width]


@kernel
def _regress(planes: Floats, ridge: np.float32) -> Floats:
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
                r, g, b = _slopes(planes, y, x, ridge)
                r, g, b = r * varies, g * varies, b * varies
            value = value * (value > _SURE)
            value = value + (1 - value) * (value > 1 - _SURE)
            # The line passes through the pixel's own color and probability.
            line = r, g, b, value - r * red - g * green - b * blue
            for c in range(4):
                store(result, (y, c, x), line[c])
    return result


@kernel
def _slopes(planes: Floats, y: int, x: int, ridge: np.float32) -> tuple[Vector, Vector, Vector]:
    red, green, blue, value = _pixel(planes, y + 1, x + 1)
    rr = gg = bb = repeat(ridge)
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
    coefficients: Floats, ys: Floats, xs: Floats, pixels: Bytes, left: int,
    low: np.float32, high: np.float32,
) -> Floats:  # fmt: skip
    """Works on blocks that are one vector wide, and lie between the same two working rows."""
    result = np.empty((len(ys), len(xs)), np.float32)
    ends = np.empty(coefficients.shape[2] - LANES, np.int32)
    bottom = 0
    while bottom < len(ys):
        top, row = bottom, int(ys[bottom])
        while bottom < len(ys) and int(ys[bottom]) == row:
            bottom += 1
        upper, lower = coefficients[row], coefficients[min(row + 1, len(coefficients) - 1)]
        _find_constant_runs(upper, lower, low, high, ends)
        for start in range(0, len(xs), LANES):
            x = min(start, len(xs) - LANES)
            first, last = int(xs[x]), min(int(xs[x + LANES - 1]) + 1, len(ends) - 1)
            if ends[first] > last:
                for y in range(top, bottom):
                    store(result, (y, x), repeat(upper[3, first]))
                continue
            above = _interpolate(upper, first, last, load(xs, (x,)))
            below = _interpolate(lower, first, last, load(xs, (x,)))
            for y in range(top, bottom):
                r, g, b = load_colors(pixels, (y, 3 * (left + x)))
                value = above[0] * r + above[1] * g + above[2] * b + above[3]
                other = below[0] * r + below[1] * g + below[2] * b + below[3]
                value = value + (ys[y] - row) * (other - value)
                store(result, (y, x), smaller(larger(value, 0), 1))
    return result


@kernel
def _interpolate(line: Floats, first: int, last: int, xs: Vector) -> tuple[Vector, ...]:
    """The four coefficients at places between these two columns."""
    r = g = b = offset = repeat(0)
    for i in range(np.uint32(first), np.uint32(last + 1)):
        weight = larger(1 - larger(xs - i, i - xs), 0)
        r, g = r + weight * line[0, i], g + weight * line[1, i]
        b, offset = b + weight * line[2, i], offset + weight * line[3, i]
    return r, g, b, offset


@kernel
def _find_constant_runs(
    upper: Floats, lower: Floats, low: np.float32, high: np.float32, ends: Ints
) -> None:
    """From each column, where the run ends that has no slope and is all low or all high."""
    sides = np.empty(len(ends), np.int32)
    for i in range(len(ends)):
        slope = np.float32(0)
        for c in range(3):
            slope += abs(upper[c, i]) + abs(lower[c, i])
        is_low, is_high = (
            max(upper[3, i], lower[3, i]) <= low,
            min(upper[3, i], lower[3, i]) >= high,
        )
        sides[i] = (slope == 0) * (is_low + 2 * is_high)
    end, side = len(ends), 0
    for i in range(len(ends) - 1, -1, -1):
        end = i + 1 if sides[i] != side else end
        side = sides[i]
        ends[i] = end if side else i


def full_size_mask(
    picture: Picture,
    valid: Bools | None,
    prediction: Prediction,
    threshold: float,
    previous: Bools | None = None,
) -> Bools:
    """(H, W) bool. Given the `previous` frame's mask, the threshold has hysteresis."""
    is_whole = prediction.window.shape == picture.rgb.shape[:2]
    if prediction.colors and prediction.context is None and previous is None and is_whole:
        mask = prediction.colors.mask(picture.rgb, threshold)
        return mask if valid is None else mask & valid
    lowest = threshold if previous is None else threshold - 0.4 * min(threshold, 1 - threshold)
    mask = np.zeros(picture.rgb.shape[:2], bool)
    for part, values in probability_bands(picture, prediction, (lowest, threshold + 0.001)):
        np.greater(values, threshold, out=mask[part])
        if previous is not None:
            mask[part] |= previous[part] & (values > lowest)
    if valid is not None:
        mask &= valid
    return mask


def probability_bands(
    picture: Picture, prediction: Prediction, exact: tuple[float, float] = (0, 1)
) -> Iterator[tuple[tuple[slice, slice], Floats]]:
    """The full-size probability in the prediction's window, as `GuidedUpsampler.bands` gives it."""
    rgb, window, colors = picture.rgb, prediction.window, prediction.colors
    if full := prediction.full_size:
        for band in _bands(window):
            yield band.slices, full.probability(slice(band.y0 - window.y0, band.y1 - window.y0))
        return
    if colors and prediction.context is None:
        for band in _bands(window):
            yield band.slices, colors.probability(rgb[band.slices])
        return
    coarse = prediction.probability if prediction.context is None else prediction.context
    upsampler = GuidedUpsampler.fit(prediction.rgb, coarse, prediction.upsampling_ridge)
    for part, values in upsampler.bands(rgb, window, (0, 1) if colors else exact):
        yield (
            part,
            defer_to_color(np.ascontiguousarray(values), colors.probability(rgb[part]))
            if colors
            else values,
        )


def full_size_labels(mask: Bools, prediction: Prediction) -> Bytes:
    """(H, W) uint8: 0 outside the mask, and inside it the best of the other classes."""
    labels = mask.astype(np.uint8)
    if prediction.class_logits is not None:
        labels[prediction.window.slices] *= best_classes(prediction)
    return labels


def best_classes(prediction: Prediction) -> Bytes:
    """For each full-size pixel of the window, the best class but the background."""
    logits, full = prediction.class_logits, prediction.full_size
    assert logits is not None
    if full and full.classes is not None:
        return full.classes
    return _best_classes(logits, *map(centers_in, logits.shape[1:], prediction.window.shape))


def _bands(window: Box) -> Iterator[Box]:
    step = max(_BAND_PIXELS // window.shape[1], 1)
    for top in range(window.y0, window.y1, step):
        yield window._replace(y0=top, y1=min(top + step, window.y1))


@kernel
def _best_classes(logits: Floats, ys: Floats, xs: Floats) -> Bytes:
    """The argmax of bilinearly interpolated logits, from 1. Between equal ones, it is theirs."""
    count, height, width = logits.shape
    result = np.empty((len(ys), len(xs)), np.uint8)
    line, top, best = (
        np.empty((count, width), np.float32),
        np.empty(width, np.float32),
        np.empty(width, np.uint8),
    )
    for y in range(len(ys)):
        upper = int(ys[y])
        lower, down = min(upper + 1, height - 1), np.float32(ys[y] - upper)
        top[:] = -1e30
        for k in range(count):
            for i in range(width):
                value = logits[k, upper, i] + down * (logits[k, lower, i] - logits[k, upper, i])
                line[k, i] = value
                best[i] = k if value > top[i] else best[i]
                top[i] = max(value, top[i])
        for x in range(len(xs)):
            left = np.uint32(xs[x])
            right = np.uint32(min(left + 1, width - 1))
            winner = best[left]
            if winner != best[right]:
                across, highest = xs[x] - np.float32(left), np.float32(-1e30)
                for k in range(count):
                    value = line[k, left] + across * (line[k, right] - line[k, left])
                    if value > highest:
                        winner, highest = np.uint8(k), value
            result[y, x] = winner + 1
    return result
