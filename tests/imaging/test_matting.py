import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scenes import BLUE, SKIN

from chromaseg.imaging.matting import soft_cutout


def test_a_blurred_edge_gets_its_alpha_and_no_halo_across_tiles():
    ys, xs = np.ogrid[:700, :900]
    alpha = np.clip((200 - np.hypot(xs - 480, ys - 400)) / 5 + 0.5, 0, 1)
    rgb = (alpha[..., None] * np.subtract(SKIN, BLUE) + BLUE).round().astype(np.uint8)
    rgba = soft_cutout(rgb, alpha > 0.5)
    assert np.abs(rgba[..., 3] / 255 - alpha).max() < 0.1
    assert np.abs(rgba[rgba[..., 3] > 0, :3] - np.array(SKIN)).max() < 10
    assert not rgba[alpha == 0].any()


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 40))
def test_pixels_far_from_the_edge_are_as_in_a_hard_cutout(height, width, edge):
    rgb = np.random.default_rng(edge).integers(0, 256, (height, width, 3), np.uint8)
    rgba = soft_cutout(rgb, np.tile(np.arange(width) < edge, (height, 1)))
    inside = np.s_[:, : max(edge - 2, 0)]
    assert_array_equal(rgba[inside][..., :3], rgb[inside])
    assert (rgba[inside][..., 3] == 255).all()
    assert not rgba[:, edge + 2 :].any()
