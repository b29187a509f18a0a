import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image

from chromaseg.io.encoding import encode

rngs = st.integers(0, 10**6).map(np.random.default_rng)
shapes = st.sampled_from([(1, 1), (1, 9), (7, 1), (33, 21), (700, 400), (3, 300_000)])


def decoded(png):
    Image.open(io.BytesIO(png)).verify()
    return Image.open(io.BytesIO(png))


@given(rngs, shapes, st.sampled_from([(np.uint8,), (np.uint16,), (np.uint8, 3), (np.uint8, 4)]))
def test_pillow_reads_back_every_kind_of_png(rng, shape, kind):
    dtype, *channels = kind
    pixels = rng.integers(0, np.iinfo(dtype).max + 1, (*shape, *channels), dtype)[:, ::-1]
    assert_array_equal(decoded(encode(pixels)), pixels, strict=True)


@given(rngs, shapes)
def test_a_mask_is_0_and_255(rng, shape):
    mask = rng.random(shape) < rng.random()
    assert_array_equal(decoded(encode(mask)), mask * np.uint8(255), strict=True)


@given(rngs, st.sampled_from(["RGB", "RGBA"]))
def test_a_palette_gives_its_colors(rng, mode):
    palette = rng.integers(0, 256, (5, len(mode)), np.uint8)
    indices = rng.integers(0, 5, (9, 14), np.uint8)
    assert_array_equal(decoded(encode(indices, palette=palette)).convert(mode), palette[indices])
