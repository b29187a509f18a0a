import numpy as np
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from reference import colors, enlarged, floats, rngs, shapes

from chromaseg.imaging.resizing import as_planes, resize, resize_plane, swap_red_and_blue, transpose


@given(rngs, shapes)
def test_transpose(rng, shape):
    for matrix in (floats(rng, *shape), colors(rng, shape)[..., 0].copy()):
        assert_array_equal(transpose(matrix), matrix.T)


@given(rngs, shapes, shapes)
def test_resize_averages_areas_or_interpolates(rng, old, new):
    def matrix(old, new):
        if new > old:
            return enlarged(np.eye(old), (new, old))
        return np.eye(old).repeat(new, axis=0).reshape(new, old, old).mean(axis=1)

    rgb = colors(rng, old)
    expected = np.einsum("ay,bx,yxc->abc", *map(matrix, old, new), rgb, optimize=True)
    assert_allclose(resize(rgb, new), expected, atol=1.01)
    assert_array_equal(swap_red_and_blue(rgb), rgb[..., ::-1])
    assert_array_equal(as_planes(rgb), rgb.transpose(2, 0, 1))
    assert_allclose(resize_plane(as_planes(rgb)[1], new), expected[..., 1], atol=1e-3)
