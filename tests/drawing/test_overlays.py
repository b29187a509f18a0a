import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from reference import colors, rngs, shapes

from chromaseg.arrays import read_only
from chromaseg.drawing import overlays
from chromaseg.measuring.moments import sum_mask


@given(rngs, shapes | st.sampled_from([(2, 512), (3, 1100)]))
def test_mask_sums_and_overlay(rng, shape):
    rgb, mask = read_only(colors(rng, shape)), rng.random(shape) < rng.random()
    ys, xs = np.nonzero(mask)
    assert sum_mask(rgb, mask) == (mask.sum(), xs.sum(), ys.sum(), *rgb[mask].sum(axis=0))
    weight = np.where(overlays.outline(mask), 1, mask * 100 / 256)[..., None]
    assert_allclose(
        overlays.overlay(rgb, mask), rgb * (1 - weight) + weight * overlays.TINT, atol=1
    )


@given(rngs, shapes)
def test_painted_regions(rng, shape):
    labels, table = rng.integers(1, 4, shape, np.int32), 255 * rng.random((3, 3))
    expected = table[labels - 1] * np.where(overlays.outline(labels), 0.3, 1)[..., None]
    assert_allclose(overlays.paint_regions(labels, table), expected, atol=0.501)
