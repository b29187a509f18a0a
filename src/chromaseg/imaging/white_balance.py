"""A cautious white balance, for naming colors.

A pale backdrop and a color cast can give the same pixels. Only many different colors that all
lack the same channel are evidence of a cast, so an image of few colors is left as it is.
"""

import numpy as np

from chromaseg.arrays import Bytes, Floats

_BINS, _BIN_WIDTH = 24, 0.125  # Of the log-chroma histogram.
_MIN_SHARE = 0.002  # Of the pixels, for a color to count.
_FEW, _MANY = 3.5, 5  # Distinct colors, between which the correction fades in.
_WHITE, _DIM, _BRIGHT = 235, 125, 190  # Levels. The exposure correction fades in likewise.
# The weakest red and blue of everyday lights, relative to the strongest channel.
_LEAST_RED, _LEAST_BLUE = 0.72, 0.6


def white_balance_gains(colors: Bytes) -> Floats:
    """(3,) factors that bring (N, 3) sRGB colors into white light of full strength."""
    planes = colors.T.astype(np.float32, order="C")
    rank = int(0.997 * (len(colors) - 1))
    white_patch = np.partition(planes, rank)[:, rank] + 1
    level = float(white_patch.max())
    lit = planes.compress(
        planes.max(axis=0) > max(0.2 * level, 25), axis=1
    )  # The hue of black is noise.
    variety = np.interp(_count_modes(lit + 0.1 * level), [_FEW, _MANY], [0, 1])
    if variety == 0:
        return np.ones(3, np.float32)
    starts = np.ones(3, np.float32), white_patch / level
    _, gray = max((_gray_pixel_cast(planes, start) for start in starts), key=lambda fit: fit[0])
    # No surface reflects more than it receives, so the white patch roughly bounds the cast.
    cast = np.maximum(gray, 0.93 * white_patch / level)
    exposure = (_WHITE / max(level, 40)) ** np.interp(level, [_DIM, _BRIGHT], [1, 0])
    gains: Floats = ((exposure / cast ** _plausibility(cast)) ** variety).astype(np.float32)
    return gains


def _count_modes(planes: Floats) -> int:
    """The peaks of the log-chroma histogram, by greedy non-maximum suppression."""
    cells = (np.log(planes[::2] / planes[1]) / _BIN_WIDTH + _BINS / 2).clip(0, _BINS - 1)
    rows, columns = cells.astype(np.intp)
    counts = np.bincount(rows * _BINS + columns, minlength=_BINS**2).reshape(_BINS, _BINS)
    peaks = 0
    while peaks < _MANY and counts.max() > _MIN_SHARE * planes.shape[1]:
        y, x = divmod(int(counts.argmax()), _BINS)
        counts[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = 0
        peaks += 1
    return peaks


def _gray_pixel_cast(planes: Floats, cast: Floats) -> tuple[float, Floats]:
    """Mean shift from a cast to the bright pixels that are nearly gray in it; and their weight."""
    for _ in range(2):
        balanced = planes / cast[:, None]
        paleness = balanced.min(axis=0) / (balanced.max(axis=0) + 1)
        weights = planes[1] * (paleness - 0.75).clip(0)
        color = (planes * weights).sum(axis=1) + cast
        cast = color / color.max()
    return float(weights.sum()), cast


def _plausibility(cast: Floats) -> float:
    """From 1 to 0. No everyday light is vivid, or pink."""
    red, green, blue = cast.tolist()
    margin = min(red - _LEAST_RED, blue - _LEAST_BLUE, green - (red * blue) ** 0.5 + 0.02)
    return float(np.interp(margin, [-0.04, 0], [0, 1]))
