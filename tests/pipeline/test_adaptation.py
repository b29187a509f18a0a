import numpy as np
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from reference import colors, rngs, shapes
from scipy import ndimage

from chromaseg.pipeline import adaptation
from chromaseg.tree.division import gaussian_of


@given(rngs, shapes)
def test_color_histograms(rng, shape):
    rgb, weights = colors(rng, shape), rng.random(shape, np.float32)
    space, size = gaussian_of(rgb, weights >= 0), adaptation.BINS
    bins = adaptation.color_bins(rgb, space)
    z = space._replace(covariance=space.covariance + 9 * np.eye(3)).whiten(rgb)
    cells = size / 2 + (size / 2 - 1) * z / np.sqrt(z**2 + 6)
    assert_allclose(np.dstack(np.unravel_index(bins, (size,) * 3)), cells - 0.5, atol=0.501)

    counts = np.bincount(bins.ravel(), weights.ravel(), size**3).reshape((size,) * 3)
    for axis in range(3):
        counts = ndimage.convolve1d(counts, [0.2, 0.6, 0.2], axis, mode="constant")
    histogram = adaptation.histograms(bins, weights)[0]
    assert_allclose(histogram, counts.ravel(), atol=1e-4)
    assert_array_equal(adaptation.look_up(histogram, bins), histogram[bins])
