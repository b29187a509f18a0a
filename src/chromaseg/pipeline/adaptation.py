"""Adapts to one image by histogram backprojection.

Confident regions give the target's color in this light and camera, which then finds other parts
of that color. Unlike one Gaussian, a histogram holds any number of shades.
"""

import numpy as np

from chromaseg.arrays import Bools, Bytes, Doubles, Floats, Indices
from chromaseg.kernels.jit import kernel
from chromaseg.nn.layers import Layer
from chromaseg.pipeline.working_image import WorkingImage
from chromaseg.tree.division import gaussian_of
from chromaseg.tree.whitening import Gaussian, whitening_matrix

BINS = 24
_NOISE = 9.0  # In squared levels. Finer color differences than this get no bins of their own.


def color_log_odds(image: WorkingImage, probability: Floats) -> Floats:
    """For each pixel, the logit of being target among pixels of its color in this image."""
    bins = color_bins(image.rgb, image.tree.root.gaussian)
    return look_up(log_odds(histograms(np.ascontiguousarray(bins[::2, ::2]), probability)), bins)


def log_odds(counts: Floats) -> Floats:
    """From `histograms`: the logit of being target, for each color."""
    target, total = counts
    return np.log((target + 0.002 * total + 0.001) / (1.002 * total - target + 0.02))


def color_log_ratio(rgb: Bytes, weights: Floats, among: Bools | None = None) -> Floats:
    """For each pixel, the log ratio of how common its color is under the weights and elsewhere.

    The weights are at half the image's size, as is `among`, which limits what else counts.
    """
    bins = color_bins(rgb, gaussian_of(rgb[::2, ::2], np.ones(weights.shape, bool)))
    coarse = np.ascontiguousarray(bins[::2, ::2])
    counts = histograms(coarse, weights)
    if among is not None:
        counts[1] = histograms(coarse, among.astype(np.float32))[0]
    return look_up(log_ratio(counts), bins)


def log_ratio(counts: Floats) -> Floats:
    """From `histograms`: how much more common each color is in the target than in the rest."""
    inside, outside = counts[0], np.maximum(counts[1] - counts[0], 0)
    inside, outside = inside / (inside.sum() + 1e-6), outside / (outside.sum() + 1e-6)
    floor = 0.01 * (inside + outside) + 1e-5
    ratio: Floats = np.log((inside + floor) / (outside + floor))
    return ratio


def color_bins(rgb: Bytes, space: Gaussian) -> Indices:
    """Each pixel's cell in a grid over the whitened colors (Eq. 3), finest near the mean."""
    whitening = whitening_matrix(space.covariance + _NOISE * np.eye(3))
    return _color_bins(rgb.reshape(-1), space.mean, whitening).reshape(rgb.shape[:2])


@kernel
def _color_bins(values: Bytes, mean: Doubles, whitening: Doubles) -> Indices:
    bins = np.zeros(len(values) // 3, np.uint32)
    m0, m1, m2 = np.float32(mean[0]), np.float32(mean[1]), np.float32(mean[2])
    for c in range(3):
        w0, w1 = np.float32(whitening[c, 0]), np.float32(whitening[c, 1])
        w2 = np.float32(whitening[c, 2])
        for j in range(len(bins)):
            z = w0 * (np.float32(values[3 * j]) - m0) + w1 * (np.float32(values[3 * j + 1]) - m1)
            z += w2 * (np.float32(values[3 * j + 2]) - m2)
            cell = np.float32(BINS / 2) + np.float32(BINS / 2 - 1) * z / np.sqrt(
                z * z + np.float32(6)
            )
            bins[j] = bins[j] * np.uint32(BINS) + np.uint32(np.int32(cell))
    return bins


@kernel
def histograms(bins: Indices, weights: Floats) -> Floats:
    """(2, BINS³): the smoothed sum of the weights in each bin, and the smoothed count of pixels."""
    counts = np.zeros((2, BINS**3), np.float32)
    for y in range(bins.shape[0]):
        for x in range(bins.shape[1]):
            counts[0, bins[y, x]] += weights[y, x]
            counts[1, bins[y, x]] += 1
    # The outermost bins are never filled, so no count leaks from one row into the next.
    for step in (1, BINS, BINS**2):
        smooth = np.zeros((2, BINS**3), np.float32)
        for k in range(2):
            before, own, after, out = (
                counts[k],
                counts[k, step:],
                counts[k, 2 * step :],
                smooth[k, step:],
            )
            for j in range(len(after)):
                out[j] = np.float32(0.6) * own[j] + np.float32(0.2) * (before[j] + after[j])
        counts = smooth
    return counts


@kernel
def look_up(table: Floats, bins: Indices) -> Floats:
    values = np.empty(bins.shape, np.float32)
    for y in range(bins.shape[0]):
        for x in range(bins.shape[1]):
            values[y, x] = table[bins[y, x]]
    return values


def discriminant(features: Floats, probabilities: Floats, ridge: float = 0.1) -> Layer:
    """Linear discriminant analysis of (features, pixels) with (classes, pixels) soft labels.

    Returns:
        The layer that gives each class's logit. The ridge is on standardized features.
    """
    count, mean = features.shape[1], features.mean(axis=1)
    rows = np.concatenate([features - mean[:, None], probabilities])
    moments = _gram(rows) / count  # BLAS would start threads that compete with a batch's.
    covariance, priors = moments[: len(mean), : len(mean)], probabilities.mean(axis=1) + 1e-6
    centers = moments[: len(mean), len(mean) :] / priors
    within = covariance - (centers * priors) @ centers.T
    within += np.diag(ridge * (np.sqrt(covariance.diagonal()) + 0.02) ** 2)
    weights = np.linalg.solve(within, centers)
    biases = np.log(priors) - (weights * (centers / 2 + mean[:, None])).sum(axis=0)
    return Layer(weights.T.astype(np.float32), biases.astype(np.float32))


@kernel
def _gram(rows: Floats) -> Doubles:
    result = np.empty((len(rows), len(rows)))
    for i in range(len(rows)):
        for j in range(i + 1):
            total = np.float32(0)
            for k in range(rows.shape[1]):
                total += rows[i, k] * rows[j, k]
            result[i, j] = result[j, i] = total
    return result
