import numpy as np
from hypothesis import given
from numpy.testing import assert_allclose
from reference import colors, rngs

from chromaseg.imaging import filters
from chromaseg.imaging.illuminant import estimate_illuminant
from chromaseg.nn.inputs import input_planes
from chromaseg.pipeline.working_image import analyze
from chromaseg.targets.config import PipelineConfig


@given(rngs)
def test_light_and_log_colors(rng):
    rgb = colors(rng, (32, 64)) // rng.integers(1, 4, 3, np.uint8)
    light, sample = estimate_illuminant(rgb), rgb[::2, ::2].astype(float)
    assert_allclose(light.white_patch, (sample**6).mean(axis=(0, 1)) ** (1 / 6) + 1)
    contrast = np.abs(sample[1:, 1:] - sample[:-1, :-1]).mean(axis=(0, 1))
    assert_allclose(light.gray_edge, contrast, rtol=0.15)

    red, green, blue = np.log(rgb / light.level + 0.06).transpose(2, 0, 1)
    expected = np.float32([(red + green + blue) / 3, red - green, blue - green])
    assert_allclose(analyze(rgb, PipelineConfig(), shape=(32, 64)).colors, expected, atol=1e-5)
    inputs = input_planes(rgb, light)
    assert_allclose(inputs[1], expected[0, ::2, 1::2] + 0.7, atol=1e-5)
    assert_allclose(
        inputs[6:], 4 * (filters.downsample(expected[1:]) - light.cast()[:, None, None]), atol=1e-4
    )
