import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from reference import enlarged, floats, rngs, shapes
from scipy import ndimage

from chromaseg.imaging import filters


@given(rngs, shapes, st.integers(0, 8))
def test_plane_filters(rng, shape, reach):
    stack = floats(rng, 2, *shape)
    blurred = ndimage.uniform_filter(stack, 2 * reach + 1, mode="nearest", axes=(1, 2))
    assert_allclose(filters.box_blur(stack, reach), blurred, atol=1e-5)
    doubled = filters.upsample(stack)
    assert_allclose(doubled[1], enlarged(stack[1], doubled.shape[1:]), atol=1e-5)
    assert_allclose(
        filters.downsample(doubled), doubled.reshape(2, shape[0], 2, -1, 2).mean((2, 4)), atol=1e-5
    )


@given(rngs, shapes, shapes)
def test_means_over_regions(rng, shape, region_shape):
    stack, regions = floats(rng, *shape, 32), rng.integers(-1, 5, region_shape, np.int32)
    values = np.array([enlarged(stack[..., c], region_shape).ravel() for c in range(32)])
    expected = (regions.ravel() == np.arange(5)[:, None]) @ values.T
    sizes = np.float32([1, 2, 3, 4, 5])
    assert_allclose(filters.region_means(stack, regions, sizes), expected.T / sizes, atol=2e-3)
