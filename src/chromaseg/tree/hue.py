"""EM's initialization: fuzzy k-means on white-balanced hue (section 3.2)."""

from typing import Any

import numpy as np

from chromaseg.arrays import Doubles, Floats, Indices
from chromaseg.kernels.jit import kernel

BINS = 360
_SMOOTHING = 7  # Bins on each side, when looking for the least density.
_ITERATIONS = 12
_RED_GAIN = np.float32(1.01)  # Gives light and dark gray, which have no hue, opposite ones.


@kernel
def initial_membership(colors: Floats, member: Floats, mean: Doubles, whitening: Doubles) -> Floats:
    """Each cell's fuzzy membership in the first of two clusters."""
    hues = hue_bins(colors, mean, whitening)
    histogram = np.zeros(BINS, np.float32)
    for j in range(len(hues)):
        histogram[hues[j]] += member[j]
    shares = fuzzy_two_means(histogram, least_dense_hue(histogram))
    membership = np.empty(len(hues), np.float32)
    for j in range(len(hues)):
        membership[j] = shares[hues[j]] * member[j]
    return membership


@kernel
def hue_bins(colors: Floats, mean: Doubles, whitening: Doubles) -> Indices:
    """The hue of each color in degrees, after the PCA white balance."""
    balanced = np.empty((3, colors.shape[1]), np.float32)
    m0, m1, m2 = np.float32(mean[0]), np.float32(mean[1]), np.float32(mean[2])
    for c in range(3):
        w0, w1 = np.float32(whitening[c, 0]), np.float32(whitening[c, 1])
        w2 = np.float32(whitening[c, 2])
        for j in range(colors.shape[1]):
            red, green, blue = colors[0, j] - m0, colors[1, j] - m1, colors[2, j] - m2
            balanced[c, j] = w0 * red + w1 * green + w2 * blue
    hues = np.empty(colors.shape[1], np.uint32)
    for j in range(len(hues)):
        r, g, b = _RED_GAIN * balanced[0, j], balanced[1, j], balanced[2, j]
        top = max(r, g, b)
        rise = g - b if top == r else (b - r if top == g else r - g)
        start = np.float32(360 if top == r else (120 if top == g else 240))
        degrees: Any = np.int32(
            start + np.float32(60) * rise / max(top - min(r, g, b), np.float32(1e-6))
        )
        hues[j] = min(max(degrees - BINS if degrees >= BINS else degrees, 0), BINS - 1)
    return hues


@kernel
def least_dense_hue(histogram: Floats) -> int:
    """The hue at which to cut the circle open, so that no cluster wraps around."""
    density = 0.0
    for hue in range(-_SMOOTHING, _SMOOTHING + 1):
        density += histogram[hue]
    cut, least = 0, density
    for hue in range(1, BINS):
        density += histogram[hue + _SMOOTHING - BINS] - histogram[hue - _SMOOTHING - 1]
        if density < least:
            cut, least = hue, density
    return cut


@kernel
def fuzzy_two_means(histogram: Floats, cut: int) -> Floats:
    """Fuzzy c-means with fuzzifier 2: each hue's membership in the lower of two clusters."""
    shifted = np.empty(BINS, np.float32)
    for hue in range(BINS):
        shifted[hue] = hue - cut if hue >= cut else hue - cut + BINS
    shares = np.empty(BINS, np.float32)
    tiny = np.float32(1e-6)
    low, high = np.float32(BINS / 4), np.float32(3 * BINS / 4)
    for _ in range(_ITERATIONS):
        low_sum = low_weight = high_sum = high_weight = np.float32(0)
        for hue in range(BINS):
            to_low, to_high = shifted[hue] - low, shifted[hue] - high
            share = (to_high * to_high + tiny) / (to_low * to_low + to_high * to_high + tiny + tiny)
            rest = np.float32(1) - share
            shares[hue] = share
            low_weight += histogram[hue] * share * share
            low_sum += histogram[hue] * share * share * shifted[hue]
            high_weight += histogram[hue] * rest * rest
            high_sum += histogram[hue] * rest * rest * shifted[hue]
        low, high = low_sum / (low_weight + tiny), high_sum / (high_weight + tiny)
    return shares
