import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.ndimage import binary_propagation

from chromaseg.pipeline.refinement import without_weak_parts


@given(st.integers(1, 20), st.integers(1, 20), st.integers(0, 99))
def test_hysteresis_matches_scipy(height, width, seed):
    logits = np.random.default_rng(seed).normal(0, 1, (height, width)).astype(np.float32)
    wanted = binary_propagation(logits >= 1.5, mask=logits > 0)
    assert_array_equal(without_weak_parts(logits, 1.5) > 0, wanted)
