"""Illuminant estimation. Color relative to the illuminant is unchanged by a color cast."""

from typing import NamedTuple

import numpy as np

from chromaseg.arrays import Bytes, Doubles, Floats
from chromaseg.kernels.jit import kernel

_LEVELS = np.arange(256.0)
_SIXTH_POWERS = _LEVELS**6
_DIMMEST_WHITE = 40.0  # A darker frame is mostly noise, and is not brightened further.
_SHADOW = 0.06  # Added before the logarithm, so that noise in shadows is not taken for color.


class Illuminant(NamedTuple):
    """Two estimates of the light's RGB color, each up to a factor, and its level."""

    white_patch: Doubles
    gray_edge: Doubles
    level: float

    def cast(self) -> Doubles:
        """The light's log-chroma, from both estimates."""
        return (log_chroma(self.white_patch) + log_chroma(self.gray_edge)) / 2

    def log_table(self) -> Floats:
        """The logarithm of each of the 256 channel values, with the exposure divided out."""
        return np.log(_LEVELS / self.level + _SHADOW).astype(np.float32)


def estimate_illuminant(rgb: Bytes) -> Illuminant:
    """Shades of Gray with p = 6, which approximates white patch, and first-order Gray-Edge."""
    histograms, contrast = _measure(rgb)
    # The sixth-power mean is a maximum that a few hot pixels cannot move.
    white_patch = (histograms @ _SIXTH_POWERS / histograms[0].sum()) ** (1 / 6) + 1
    # A flat image has no edges to judge by, and falls back on neutral light.
    gray_edge = contrast / histograms[0].sum() + 0.5
    return Illuminant(white_patch, gray_edge, max(1.3 * white_patch.max(), _DIMMEST_WHITE))


def log_chroma(color: Doubles) -> Doubles:
    """Red against green, and blue against green. A change of light only shifts these."""
    return np.log(color[..., ::2] / color[..., 1:2])


@kernel
def _measure(rgb: Bytes) -> tuple[Doubles, Doubles]:
    """Each channel's histogram and summed diagonal contrast, over every fourth pixel."""
    height, width, _ = rgb.shape
    histograms = np.zeros((3, 256))
    contrast = np.zeros(3)
    for y in range(0, height, 2):
        below = min(y + 2, height - 1)
        for x in range(0, width, 2):
            right = min(x + 2, width - 1)
            for c in range(3):
                histograms[c, rgb[y, x, c]] += 1
                falling = np.int32(rgb[y, x, c]) - np.int32(rgb[below, right, c])
                rising = np.int32(rgb[below, x, c]) - np.int32(rgb[y, right, c])
                contrast[c] += (abs(falling) + abs(rising)) / 2
    return histograms, contrast
