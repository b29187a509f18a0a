import numpy as np
from equations import windows
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from reference import colors, enlarged, rngs, shapes

from chromaseg.imaging.geometry import Box
from chromaseg.pipeline.upsampling import GuidedUpsampler


@given(rngs, shapes, st.tuples(st.integers(1, 120), st.integers(1, 120)))
def test_guided_upsampling_is_a_local_ridge_regression(rng, shape, full_shape):
    varies = rng.integers(0, 2, 3, np.uint8)  # A channel may be the same everywhere.
    small, full = colors(rng, shape) * varies, colors(rng, full_shape) * varies
    probability = (rng.random(shape) < rng.random() ** 3).astype(np.float32)
    stack = np.dstack([small, probability]).astype(float)
    steps = np.array([windows(p, 3, "edge") - p[..., None, None] for p in stack.transpose(2, 0, 1)])
    sums = np.einsum("ayxij,byxij->yxab", steps, steps)
    slopes = np.linalg.solve(sums[..., :3, :3] + 270 * np.eye(3), sums[..., :3, 3:])[..., 0]
    expected = enlarged(probability - (slopes * small).sum(axis=2), full_shape)
    expected += sum(enlarged(slopes[..., c], full_shape) * full[..., c] for c in range(3))
    for exact in ((0, 1), (0.3, 0.7)):
        bands = GuidedUpsampler.fit(small, probability, 270).bands(
            full, Box.whole(full.shape), exact
        )
        found = np.vstack([band for _, band in bands])
        assert_allclose(found.clip(*exact), expected.clip(*exact), atol=5e-3)
