import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from reference import colors, rngs

from chromaseg.tracking.motion import estimate_motion


@given(rngs, st.integers(-10, 10), st.integers(-10, 10))
def test_motion_finds_a_shift(rng, dy, dx):
    before = colors(rng, (64, 80)) // 4 + 100
    motion = estimate_motion(before, np.roll(before, (dy, dx), (0, 1)))
    expected = np.roll(np.arange(64 * 80).reshape(64, 80), (dy, dx), (0, 1))
    assert_array_equal(motion.sources[16:-16, 16:-16], expected[16:-16, 16:-16])
    assert not motion.is_cut
